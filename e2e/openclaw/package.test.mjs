// The npm packages that `cargo xtask dist` builds, served by a local registry and installed by OpenClaw itself.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { assertLiveCard } from "../rigs/openclaw/first-card.mjs";
import { PLANRAIL, startRig } from "../rigs/openclaw/index.mjs";
import { startRegistry } from "../rigs/openclaw/registry.mjs";

const dist = mkdtempSync(join(tmpdir(), "planrail-dist-"));
let registry, rig;

before(async () => {
  execFileSync("cargo", ["xtask", "dist", "--binary", PLANRAIL, "--out", dist], { cwd: import.meta.dirname });
  registry = await startRegistry(join(dist, "npm"));
  const env = { npm_config_registry: registry.url, npm_config_offline: "false" };
  rig = await startRig({ start: false, env, config: { tools: { profile: "coding" } } });
});

after(async () => {
  await registry?.close();
  rmSync(dist, { recursive: true });
  await rig?.stop();
});

const npx = (...args) => rig.gateway.run("npx", ["--yes", "planrail", ...args]);

test("no package has an install script", () => {
  const names = ["planrail", `planrail-${process.platform}-${process.arch}`];
  assert.deepEqual(registry.manifests.map(({ name, scripts }) => [name, scripts]).sort(), names.map((name) => [name, undefined]));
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
