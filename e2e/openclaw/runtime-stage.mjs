// A gateway whose agents all run on one runtime.
import { join } from "node:path";
import { after, afterEach, before } from "node:test";
import { startRig } from "../rigs/openclaw/index.mjs";
import { useRuntime } from "../rigs/openclaw/runtimes.mjs";
import { GUARDED, MEMBER, STEPWISE, createStage } from "./stage.mjs";

const LOG_CHARS = 8000;

/** Returns what scenarios play on. It is filled in when the gateway is up. */
export function stageOn(runtime) {
  const on = { runtime };
  const guard = { requireMention: false, toolsBySender: { [`id:${MEMBER}`]: { deny: ["exec", "process", "write", "edit", "apply_patch", "sessions_list"] } } };
  const config = {
    channels: { telegram: { groups: Object.fromEntries(GUARDED.map((id) => [id, guard])) } },
    agents: { ownership: "explicit", defaults: { maxConcurrent: 8, heartbeat: { every: "0m" } }, entries: { main: {}, stepwise: {} } },
    bindings: [
      ...STEPWISE.map((id) => ({ agentId: "stepwise", match: { channel: "telegram", peer: { kind: "group", id: String(id) } } })),
      { agentId: "main", match: { channel: "telegram", accountId: "*" } },
    ],
  };
  async function install(env, gateway) {
    if (runtime !== "openclaw") await useRuntime(runtime, gateway, Object.keys(config.agents.entries));
    await gateway.planrail("install", "openclaw");
    // For an agent on Codex, the gateway puts the judge's question to the provider itself, past the scripted model.
    const judge = runtime === "codex" ? "builtin" : "model";
    gateway.configure({ plugins: { entries: { planning: { config: { judge, agents: { stepwise: { dispatch: "agent" } } } } } } });
  }
  before(async () => {
    const rig = await startRig({ config, install });
    rig.home = join(rig.gateway.home, process.platform === "darwin" ? "Library/Application Support" : ".local/share", "planrail");
    Object.assign(on, rig, { scene: createStage(rig) });
  });
  after(() => on.stop?.());
  afterEach((scenario) => {
    if (!scenario.passed) scenario.diagnostic(`The gateway's log:\n${on.gateway?.log().slice(-LOG_CHARS)}`);
  });
  return on;
}
