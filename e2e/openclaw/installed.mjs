// Run by `cargo xtask try-installs`, with a binary that cargo installed or with the plugin's archive.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertLiveCard } from "../rigs/openclaw/first-card.mjs";
import { PLANRAIL, startRig } from "../rigs/openclaw/index.mjs";

const archive = process.env.PLANRAIL_ARCHIVE;

async function install(env, gateway) {
  if (archive) return gateway.cli("plugins", "install", archive, "--force", "--accept-capabilities");
  assert.match(await gateway.planrail("demo", "--once"), /100%/);
  await gateway.planrail("install", "openclaw");
}

test(`${archive ?? PLANRAIL} ends in a live card, from an empty home`, async () => {
  await using rig = await startRig({ install, config: { tools: { profile: "coding" } } });
  await assertLiveCard(rig);
});
