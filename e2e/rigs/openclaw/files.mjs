// Files that the install and doctor tests put in a gateway's home.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";

/** Anything but a string is written as JSON. */
export function write(path, content, mode = 0o600) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content), { mode });
}

export const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

/** A stand-in for the earlier planning plugin: its id, and a schema that planrail's settings do not fit. */
export function writeEarlierPlugin(folder) {
  const telegram = { type: "object", properties: { botToken: { type: "string" } } };
  write(join(folder, "package.json"), { name: "earlier", type: "module", openclaw: { extensions: ["./index.js"] } });
  write(join(folder, "openclaw.plugin.json"), {
    id: "planning",
    configSchema: { type: "object", additionalProperties: false, properties: { telegram } },
  });
  write(join(folder, "index.js"), "export default { id: 'planning', register() {} };");
}

/** An `openclaw` that only tells its version, which is too old. Returns the environment that finds it. */
export function writeOldOpenClaw(folder) {
  write(join(folder, "openclaw"), "#!/bin/sh\necho 'OpenClaw 2026.3.28 (f9b1079)'", 0o755);
  return { PATH: folder };
}

/** An `openclaw` that claims a later version, and leaves all else to the one on `path`. Returns the environment that finds it. */
export function writeNewerOpenClaw(folder, path) {
  const script = `#!/bin/sh\nif [ "$1" = --version ]; then echo 'OpenClaw 2099.1.1 (f9b1079)'; else PATH=\${PATH#*:} exec openclaw "$@"; fi`;
  write(join(folder, "openclaw"), script, 0o755);
  return { PATH: [folder, path].join(delimiter) };
}
