// An npm registry that holds a folder of packed packages, and nothing else.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { sendJson, serve } from "./util.mjs";

export async function startRegistry(folder) {
  const packages = readdirSync(folder).map((file) => ({
    file,
    content: readFileSync(join(folder, file)),
    manifest: JSON.parse(execFileSync("tar", ["-xzOf", join(folder, file), "package/package.json"])),
  }));
  const server = await serve((req, res) => {
    const found = packages.find(({ file, manifest }) => [file, manifest.name].includes(req.url.slice(1)));
    if (!found) return sendJson(res, 404, { error: "Not found" });
    const { file, content, manifest } = found;
    if (req.url.endsWith(".tgz")) return res.end(content);
    const dist = { tarball: `${server.url}/${file}`, integrity: `sha512-${createHash("sha512").update(content).digest("base64")}` };
    const { name, version } = manifest;
    sendJson(res, 200, { name, "dist-tags": { latest: version }, versions: { [version]: { ...manifest, dist } } });
  });
  return { ...server, manifests: packages.map(({ manifest }) => manifest) };
}
