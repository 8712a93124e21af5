// The services' SDKs that come inside OpenClaw's channel plugins.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { globSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const TSC = join(import.meta.dirname, "../../../node_modules/.bin/tsc");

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
