// The npm packages that `cargo xtask dist` builds, published to a local registry as a release does, and installed by OpenClaw itself.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { readJson } from "../../rigs/openclaw/files.mjs";
import { assertLiveCard } from "../../rigs/openclaw/first-card.mjs";
import { PLANRAIL, startRig } from "../../rigs/openclaw/index.mjs";
import { startRegistry } from "../../rigs/openclaw/registry.mjs";

const dist = mkdtempSync(join(tmpdir(), "planrail-dist-"));
let registry, rig;

before(async () => {
  execFileSync("cargo", ["xtask", "dist", "--binary", PLANRAIL, "--out", dist], { cwd: import.meta.dirname });
  registry = await startRegistry();
  const env = { npm_config_registry: registry.url, npm_config_offline: "false", npm_config_fetch_retries: "0" };
  rig = await startRig({ start: false, env, config: { tools: { profile: "coding" } } });
});

after(async () => {
  await registry?.close();
  rmSync(dist, { recursive: true });
  await rig?.stop();
});

const npx = (...args) => rig.gateway.run("npx", ["--yes", "planrail", ...args]);
const publish = (env) => rig.gateway.run(join(import.meta.dirname, "../../../.github/publish-npm.sh"), [join(dist, "npm")], env);
const published = () => registry.manifests.map(({ name }) => name);
const BINARY = `planrail-${process.platform}-${process.arch}`;

test("a first release needs a token, and one that breaks off is finished by running it again", async () => {
  await assert.rejects(publish({ NPM_TOKEN: "" }), { code: 1, stderr: /needs NPM_TOKEN/ });
  registry.failing.add("planrail");
  await assert.rejects(publish({ NPM_TOKEN: registry.token }), { code: 1, stderr: /Try again later/ });
  assert.deepEqual(published(), [BINARY]);

  registry.failing.clear();
  assert.match(await publish({ NPM_TOKEN: registry.token }), new RegExp(`${BINARY}@.* is already published`));
  assert.deepEqual(published(), [BINARY, "planrail"]);
});

test("no package has an install script, and the plugin tells OpenClaw that it needs its binary", () => {
  assert.deepEqual(registry.manifests.map(({ scripts }) => scripts), [undefined, undefined]);
  assert.deepEqual(registry.manifests[1].openclaw.install.requiredPlatformPackages, [BINARY]);
});

test("the package has the two fields that ClawHub requires", () => {
  const { compat, build } = registry.manifests[1].openclaw;
  const { version } = readJson(join(import.meta.dirname, "../../../node_modules/openclaw/package.json"));
  assert.equal(build.openclawVersion, version);
  // The gateway takes no `||`. It enforces the range in the install below.
  assert.match(compat.pluginApi, /^>=\d{4}\.\d+\.\d+$/);
});

test("the `planrail` command passes on the binary's output and exit status", async () => {
  assert.equal(await npx("--version"), await rig.gateway.planrail("--version"));
  await assert.rejects(npx("no-such-command"), { code: 2, stderr: /no-such-command/ });
});

test("`openclaw plugins install` alone ends in a live card, under a tool profile", async () => {
  await rig.gateway.cli("plugins", "install", "planrail", "--force", "--accept-capabilities");
  await rig.gateway.start();
  await assertLiveCard(rig);
});
