// Install and uninstall against the real `openclaw` command, with the gateway down.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { readJson, write, writeEarlierPlugin, writeOldOpenClaw } from "../rigs/openclaw/files.mjs";
import { PLANRAIL, startRig } from "../rigs/openclaw/index.mjs";

/** The config without the stamp that OpenClaw puts on each write. */
function settingsOf(gateway) {
  const { meta, ...settings } = gateway.config();
  return settings;
}

/** Resolves to the error of a command that must fail. */
const failure = (command) => command.then((stdout) => assert.fail(`it succeeded:\n${stdout}`), (error) => error);

// Each of these waits for one `openclaw` process at a time, so two gateways fill two cores.
describe("install and uninstall, on", { concurrency: 2 }, () => {
  describe("a config with comments, an include, a secret reference and tool policies", { concurrency: 1 }, () => {
    const tools = { profile: "coding", allow: ["read", "exec"], updatePlan: true };
    const botToken = { source: "env", provider: "default", id: "SET_ONLY_FOR_THE_SERVICE" };
    let rig, gateway, original, toolsFile, plugin, planrail;

    before(async () => {
      const entries = { main: {}, ops: { tools: { allow: ["read"] } }, kiosk: { tools: { deny: ["plan_*"] } } };
      rig = await startRig({
        start: false,
        config: { agents: { ownership: "explicit", entries }, channels: { telegram: { botToken } } },
      });
      gateway = rig.gateway;
      original = { ...gateway.config(), tools: { $include: "./tools.json5" } };
      toolsFile = join(gateway.stateDir, "tools.json5");
      plugin = join(gateway.stateDir, "extensions/planning");
      planrail = (...args) => gateway.run(PLANRAIL, args, { PLANRAIL_HOME: "my plans" });
      write(gateway.configPath, `// My gateway\n${JSON.stringify(original)}`);
      write(toolsFile, tools);
    });
    after(() => rig.stop());

    test("install writes the plugin and what it needs, and nothing else", async () => {
      const output = await planrail("install", "openclaw");

      const expected = structuredClone(original);
      const config = { home: join(gateway.home, "my plans") };
      expected.plugins.allow.push("planning");
      expected.plugins.entries = { planning: { enabled: true, hooks: { allowConversationAccess: true }, config } };
      expected.agents.entries.ops.tools.allow.push("planning");
      assert.deepEqual(settingsOf(gateway), expected);
      assert.deepEqual(readJson(toolsFile), { profile: "coding", allow: ["read", "exec", "planning"], updatePlan: false });
      assert.equal(await gateway.run(join(plugin, "bin/planrail"), ["--version"]), await planrail("--version"));
      assert.match(output, /agents\.entries\.kiosk\.tools\.deny hides planrail's tools from the agent kiosk/);
      assert.match(readFileSync(output.match(/your comments is (.*)/)[1], "utf8"), /^\/\/ My gateway/);
    });

    test("a second install changes nothing", async () => {
      const installed = readFileSync(gateway.configPath, "utf8");
      assert.match(await planrail("install", "openclaw"), /is up to date\nNo change/);
      assert.equal(readFileSync(gateway.configPath, "utf8"), installed);
    });

    test("install upgrades an older plugin and keeps the user's settings", async () => {
      const current = readFileSync(join(plugin, "index.js"), "utf8");
      write(join(plugin, "index.js"), "export default { id: 'planning', register() {} };");
      write(join(plugin, "retired.js"), "");
      gateway.configure({ plugins: { entries: { planning: { config: { language: "zh" } } } } });
      const settings = settingsOf(gateway);

      await planrail("install", "openclaw");
      assert.equal(readFileSync(join(plugin, "index.js"), "utf8"), current);
      assert.ok(!existsSync(join(plugin, "retired.js")));
      assert.deepEqual(settingsOf(gateway), settings);
    });

    test("uninstall restores what install changed and leaves what the user changed since", async () => {
      write(toolsFile, { ...readJson(toolsFile), allow: ["read", "planning", "write"] });
      await planrail("uninstall", "openclaw");

      const expected = structuredClone(original);
      expected.plugins.entries = { planning: { enabled: false, config: { language: "zh" } } };
      assert.deepEqual(settingsOf(gateway), expected);
      assert.deepEqual(readJson(toolsFile), { ...tools, allow: ["read", "write"] });
      assert.ok(!existsSync(plugin));
      assert.ok(!existsSync(join(gateway.stateDir, "planrail")));
    });
  });

  describe("a gateway with the earlier planning plugin", { concurrency: 1 }, () => {
    let rig, gateway, original, plugin;

    before(async () => {
      rig = await startRig({ start: false });
      gateway = rig.gateway;
      plugin = join(gateway.stateDir, "extensions/planning");
      const checkout = join(gateway.home, "checkout");
      [plugin, checkout].forEach(writeEarlierPlugin);
      const planning = { enabled: true, config: { telegram: { botToken: "1:earlier-secret" } } };
      gateway.configure({ plugins: { allow: ["telegram", "planning"], load: { paths: [checkout] }, entries: { planning } } });
      original = settingsOf(gateway);
      const plans = join(gateway.stateDir, "agents/main/agent/plans");
      const items = [{ id: "t1", content: "Pack", status: "pending" }];
      write(join(plans, "a/1.plan.json"), { version: "1", sessionId: "s", agentId: "main", title: "Move house", items });
      write(join(plans, "a/2.plan.json"), "{ cut sho");
    });
    after(() => rig.stop());

    const installedName = () => readJson(join(plugin, "package.json")).name;
    const storedTitles = async () => JSON.parse(await gateway.planrail("ls", "--json")).map(({ title }) => title);

    test("uninstall leaves it alone", async () => {
      assert.match(await gateway.planrail("uninstall", "openclaw"), /not installed/);
      assert.equal(installedName(), "earlier");
    });

    test("an install that OpenClaw refuses leaves it in place", async () => {
      const error = await failure(gateway.run(PLANRAIL, ["install", "openclaw"], { OPENCLAW_CONFIG_READONLY: "1" }));
      assert.match(error.stderr, /the config is as it was[^]*OPENCLAW_CONFIG_READONLY/);
      assert.equal(installedName(), "earlier");
      assert.deepEqual(settingsOf(gateway), original);
    });

    test("install replaces it and imports its plans", async () => {
      const output = await gateway.planrail("install", "openclaw");
      assert.equal(installedName(), "planrail");
      const { load, entries } = gateway.config().plugins;
      assert.deepEqual(load.paths, []);
      assert.deepEqual(entries.planning, { enabled: true, hooks: { allowConversationAccess: true } });
      assert.doesNotMatch(output, /earlier-secret/);
      assert.match(output, /Skipped .*2\.plan\.json/);
      assert.deepEqual(await storedTitles(), ["Move house"]);
    });

    test("uninstall brings it back, and keeps the store", async () => {
      await gateway.planrail("uninstall", "openclaw");
      assert.equal(installedName(), "earlier");
      assert.deepEqual(settingsOf(gateway), original);
      assert.deepEqual(await storedTitles(), ["Move house"]);
    });
  });
});

describe("install refuses, and changes nothing", () => {
  async function check(prepare, message) {
    await using rig = await startRig({ start: false });
    const { gateway } = rig;
    const env = prepare(gateway);
    const config = readFileSync(gateway.configPath, "utf8");
    const error = await failure(gateway.run(PLANRAIL, ["install", "openclaw"], env));
    assert.match(error.stderr, message);
    assert.equal(readFileSync(gateway.configPath, "utf8"), config);
    for (const folder of ["extensions", "planrail"]) assert.ok(!existsSync(join(gateway.stateDir, folder)), folder);
  }

  test("with no openclaw", () => check(({ home }) => ({ PATH: home }), /no `openclaw` command on PATH/));

  test("with an old gateway", () => check(({ home }) => writeOldOpenClaw(home), /2026\.3\.28 is too old.*2026\.9\.6/));

  test("with an invalid config", () =>
    check((gateway) => gateway.configure({ tools: { profiel: "full" } }), /tools: .*profiel.*doctor --fix/));
});
