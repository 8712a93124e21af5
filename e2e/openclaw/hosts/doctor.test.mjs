// `planrail doctor` against the real `openclaw` command, with the gateway down.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { resolveEffectiveAgentRuntime } from "openclaw/plugin-sdk/command-auth-native";
import { readJson, write, writeEarlierPlugin, writeNewerOpenClaw, writeOldOpenClaw } from "../../rigs/openclaw/files.mjs";
import { PLANRAIL, startRig } from "../../rigs/openclaw/index.mjs";

/** Runs doctor, and checks that it finds exactly these problems, in order. Each is matched together with its fix. */
async function assertProblems(gateway, env, expected) {
  const finished = (stdout) => ({ code: 0, stdout });
  const { code, stdout } = await gateway.run(PLANRAIL, ["doctor"], env).then(finished, (error) => error);
  const problems = [...stdout.matchAll(/^FAIL +(.*)\n +(Fix: .+)/gm)].map(([, text, fix]) => `${text} ${fix}`);
  assert.equal(problems.length, expected.length, stdout);
  expected.forEach((pattern, index) => assert.match(problems[index], pattern));
  assert.equal(code, expected.length ? 1 : 0);
  return stdout;
}

describe("before any install", () => {
  let rig;
  before(async () => (rig = await startRig({ start: false })));
  after(() => rig.stop());

  test("all is well for someone with no gateway", async () => {
    assert.match(await assertProblems(rig.gateway, { PATH: rig.gateway.home }, []), /^ok +store +0 plans/);
  });

  test("a damaged store is named and left as it is", async () => {
    const file = join(rig.gateway.home, "damaged/planrail.db");
    write(file, "These are not the pages of a database.");
    const env = { PATH: rig.gateway.home, PLANRAIL_HOME: join(file, "..") };
    await assertProblems(rig.gateway, env, [/planrail\.db is damaged.* Fix: Restore a backup/]);
    assert.match(readFileSync(file, "utf8"), /^These are not/);
  });

  test("an old gateway is to be updated", () =>
    assertProblems(rig.gateway, writeOldOpenClaw(join(rig.gateway.home, "old")), [/2026\.3\.28 .* `openclaw update`/]));

  test("the earlier plugin is to be replaced", () => {
    writeEarlierPlugin(join(rig.gateway.stateDir, "extensions/from-git"));
    return assertProblems(rig.gateway, {}, [/earlier planning plugin .*from-git/, /not installed.* install openclaw/]);
  });
});

describe("after an install", () => {
  let rig;
  before(async () => {
    rig = await startRig({ start: false, install: (env, gateway) => gateway.planrail("install", "openclaw") });
  });
  after(() => rig.stop());

  test("all is well", async () => {
    const output = await assertProblems(rig.gateway, {}, []);
    for (const subject of ["store", "gateway", "plugin", "permissions", "agent main", "runtime +agent main runs rig/scripted on", "dispatch +auto:"])
      assert.match(output, new RegExp(`^ok +${subject} `, "m"));
    assert.doesNotMatch(output, /^warn|warning/m);
  });

  test("each agent's runtime is the gateway's own choice, and an unknown one or a newer gateway only warns", async (t) => {
    const { gateway } = rig;
    const original = gateway.config();
    t.after(() => write(gateway.configPath, original));
    const on = (id) => ({ agentRuntime: { id } });
    const [scripted] = original.models.providers.rig.models;
    const rows = [{ ...scripted, id: "row", ...on("claude-cli") }, { ...scripted, id: "named", ...on("claude-cli") }, { ...scripted, id: "plain" }];
    const provider = { ...original.models.providers.rig, models: rows, ...on("copilot") };
    const entries = {
      main: { model: "rig/scripted" },
      own: { model: "one/named", models: { "one/named": on("openclaw") } },
      named: { model: "one/named" },
      row: { model: "one/row" },
      wildcard: { model: "one/plain" },
      provider: { model: "two/plain" },
      implied: { model: "openai/gpt-5.5" },
    };
    const defaults = { models: { "one/named": on("codex"), "one/*": on("openclaw") } };
    gateway.configure({ models: { providers: { one: provider, two: provider } }, agents: { ownership: "explicit", defaults, entries } });
    const output = await assertProblems(gateway, writeNewerOpenClaw(join(gateway.home, "newer"), gateway.env.PATH), []);

    for (const [agentId, { model }] of Object.entries(entries)) {
      const [provider, modelId] = model.split("/");
      const runtime = resolveEffectiveAgentRuntime({ cfg: gateway.config(), agentId, provider, modelId });
      assert.match(output, new RegExp(`^${agentId === "provider" ? "warn" : "ok"} +runtime +agent ${agentId} runs ${model} on ${runtime}\\b`, "m"));
    }
    assert.match(output, /on copilot, .*blocks no tool/);
    assert.match(output, /^warn +gateway +OpenClaw 2099\.1\.1 is newer than/m);
    assert.match(output, /^All is well\. 2 warnings\.$/m);
  });

  test("each later fault is found, with its fix", async () => {
    const { gateway } = rig;
    const manifest = join(gateway.stateDir, "extensions/planning/package.json");
    write(manifest, { ...readJson(manifest), version: "0.0.1" });
    const entries = { main: {}, ops: { tools: { allow: ["read"] } }, kiosk: { tools: { deny: ["group:plugins"] } } };
    gateway.configure({
      agents: { ownership: "explicit", entries },
      tools: { updatePlan: undefined },
      plugins: { entries: { planning: { hooks: undefined, config: { home: "~/elsewhere" } } } },
    });
    await assertProblems(gateway, {}, [
      /shim is 0\.0\.1, but its binary is .* install openclaw/,
      /hooks\.allowConversationAccess .* install openclaw/,
      /progress_card.* tools\.updatePlan false/,
      /^agent ops .*ops\.tools\.allow .* install openclaw/,
      /^agent kiosk .*kiosk\.tools\.deny/,
      /elsewhere.* Set PLANRAIL_HOME/,
    ]);
  });
});
