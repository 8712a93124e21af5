// An npm registry that starts empty, and takes each version once from whoever has its token.
import { randomUUID } from "node:crypto";
import { sendJson, serve } from "./util.mjs";

/** `manifests` is in the order of publishing. A package whose name is in `failing` gets a server error. */
export async function startRegistry() {
  const registry = { token: randomUUID(), manifests: [], failing: new Set() };
  const [documents, tarballs] = [new Map(), new Map()];

  function publish(req, res, { name, versions, "dist-tags": tags, _attachments: files }) {
    // npm's own answer to a stranger is 404 too.
    if (req.headers.authorization !== `Bearer ${registry.token}`) return sendJson(res, 404, { error: "Not found" });
    if (registry.failing.has(name)) return sendJson(res, 500, { error: "Try again later" });
    const [manifest] = Object.values(versions);
    const document = documents.get(name) ?? { name, versions: {}, "dist-tags": {} };
    if (document.versions[manifest.version]) return sendJson(res, 403, { error: "You cannot publish over a published version" });
    documents.set(name, { name, versions: { ...document.versions, ...versions }, "dist-tags": { ...document["dist-tags"], ...tags } });
    tarballs.set(new URL(manifest.dist.tarball).pathname, Buffer.from(Object.values(files)[0].data, "base64"));
    registry.manifests.push(manifest);
    sendJson(res, 200, {});
  }

  const server = await serve((req, res, body) => {
    if (req.method === "PUT") return publish(req, res, JSON.parse(body));
    if (tarballs.has(req.url)) return res.end(tarballs.get(req.url));
    const document = documents.get(req.url.slice(1).split("?")[0]);
    sendJson(res, document ? 200 : 404, document ?? { error: "Not found" });
  });
  return Object.assign(registry, server);
}
