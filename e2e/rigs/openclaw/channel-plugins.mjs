// OpenClaw's channel plugins that are packages of their own, and the services' SDKs that come inside them.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { globSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const TSC = join(import.meta.dirname, "../../../node_modules/.bin/tsc");

/** The rig is offline. The one command that fetches a plugin gets the caller's own npm settings. */
function npmOfCaller() {
  const setting = (name) => [`npm_config_${name}`, execFileSync("npm", ["config", "get", name], { encoding: "utf8" }).trim()];
  const network = Object.entries(process.env).filter(([name]) => /_proxy$|^NODE_EXTRA_CA_CERTS$/i.test(name));
  return { ...Object.fromEntries([...network, ...["registry", "cache", "userconfig"].map(setting)]), npm_config_offline: "false" };
}

/** The gateway lets a channel plugin keep its queue only when it was installed from a registry. */
export const installChannel = (gateway, name, version) =>
  gateway.run("openclaw", ["plugins", "install", `npm:@openclaw/${name}@${version}`, "--force", "--accept-capabilities"], npmOfCaller());

/**
 * Has the compiler hold JSON to the types of the SDK in a channel plugin. `values` are pairs of a type and a value, and
 * `header` imports those types. A value that must not pass shows that the types were found, and are no `any`.
 */
export async function assertTyped(gateway, name, { header, values, wrong }) {
  const [manifest] = globSync(join(gateway.stateDir, `npm/**/@openclaw/${name}/package.json`));
  const file = join(dirname(manifest), "traffic.mts");
  const line = ([type, value]) => `(${JSON.stringify(value, (_, inner) => (inner === undefined ? "<undefined>" : inner))}) satisfies ${type};`.replaceAll('"<undefined>"', "undefined");
  writeFileSync(file, [header, ...new Set(values.map(line)), ...wrong.flatMap((pair) => ["// @ts-expect-error", line(pair)])].join("\n"));
  const options = ["--ignoreConfig", "--noEmit", "--strict", "--skipLibCheck", "--module", "preserve", "--target", "es2024", "--pretty", "false"];
  const complaints = await new Promise((resolve) => execFile(TSC, [...options, file], (error, stdout) => resolve(error ? stdout || String(error) : "")));
  assert.equal(complaints, "");
}
