// From each kind of agent to the phone: Claude Code's hooks, an MCP client, and an agent behind the ACP proxy.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { basename } from "node:path";
import { describe, test } from "node:test";
import { promisify } from "node:util";
import { open, planCall } from "../rigs/hooks/rig.mjs";
import { PLANRAIL, steps, until } from "../rigs/sidecar/index.mjs";
import { Stage } from "./stage.mjs";

const write = (done) => ({ calls: [planCall("claude", `call-${done}`, "plan_write", steps("Count the stock", 2, done))] });

/** Claude Code, whose hooks alone can start a courier: the token is in a variable that its plan tools are not given. */
async function claudeWithPhone(stack, replies) {
  const agent = stack.use(await open("claude", { script: { "Do it.": replies } }));
  const stage = stack.use(await Stage.open("telegram", agent.store));
  stage.configure({ token_file: undefined, token_env: "BOT_TOKEN" });
  agent.replaceBinary(`[ "$1" = hook ] && export BOT_TOKEN='${stage.token}'\nexec "$real" "$@"`);
  return { agent, stage };
}

async function assertInterrupted(stage) {
  await stage.settled();
  assert.deepEqual([stage.cards.length, stage.notices.length], [1, 1]);
  assert.match(stage.cards[0], /Interrupted/);
  assert.match(stage.notices[0], /^🔔 .*\nInterrupted/);
}

describe("the phone follows", { concurrency: true }, () => {
  test("Claude Code to the end of its plan, and is not waited for", async () => {
    await using stack = new AsyncDisposableStack();
    const { agent, stage } = await claudeWithPhone(stack, [write(0), write(2), { text: "Both are counted." }]);
    // The courier cannot finish before the agent has.
    stage.fake.rateLimit("sendMessage", { times: Infinity });
    assert.equal((await agent.run("Do it.")).code, 0);
    stage.fake.rateLimit("sendMessage", { times: 0 });
    await stage.settled();
    assert.equal(stage.cards.length, 1);
    assert.match(stage.cards[0], new RegExp(`2/2.*\n${basename(agent.cwd)} · claude-code · Took`, "s"));
    assert.deepEqual(stage.notices.map((text) => text.split("\n")[0]), ["✅ Count the stock"]);
    assert.deepEqual(stage.leaks, []);
  });

  test("Claude Code that is killed in mid-plan", async () => {
    await using stack = new AsyncDisposableStack();
    const { agent, stage } = await claudeWithPhone(stack, [write(0), { after: () => new Promise(() => {}) }]);
    const { kill, ended } = agent.start("Do it.");
    await stage.card(/0\/2/);
    kill();
    await ended;
    await assertInterrupted(stage);
  });

  test("a permission prompt among many hooks at once, with one courier and one notice", async () => {
    await using stage = await Stage.open();
    stage.configure();
    function hook(hook_event_name, more) {
      const running = promisify(execFile)(PLANRAIL, ["hook", "claude"], { env: stage.env });
      running.child.stdin.end(JSON.stringify({ session_id: "one", cwd: stage.project, hook_event_name, ...more }));
      return running;
    }
    const create = (id) => ({ tool_name: "TaskCreate", tool_use_id: `call-${id}`, tool_input: { subject: `Step ${id}` }, tool_response: { task: { id: `${id}` } } });
    await hook("SessionStart", { source: "startup" });
    await hook("UserPromptSubmit", { prompt: "Do it." });
    await Promise.all([1, 2, 3, 4, 5, 6].map((id) => hook("PostToolUse", create(id))));
    await hook("PermissionRequest", { tool_name: "Bash", tool_input: { command: "npm test" } });
    assert.match(await until(() => stage.notices[0]), /^🔔 .*\nWaiting for you.*\nshop · claude-code$/);
    await stage.card(/0\/6.*Waiting for you/s);
    await until(() => stage.couriers.length === 1);
    assert.deepEqual([stage.cards.length, stage.notices.length], [1, 1]);
  });

  test("an MCP server that is killed right after its first write", async () => {
    await using stage = await Stage.open();
    stage.configure();
    const agent = await stage.mcp();
    await agent.write("Count the stock", 0);
    await agent.kill();
    await assertInterrupted(stage);
  });

  test("an agent's own list through the ACP proxy", async () => {
    await using stage = await Stage.open();
    stage.configure();
    const update = { sessionUpdate: "plan", entries: [{ content: "Count the stock", priority: "medium", status: "completed" }] };
    const lines = [{ id: 1, result: { sessionId: "one" } }, { method: "session/update", params: { sessionId: "one", update } }, { id: 2, result: { stopReason: "end_turn" } }];
    const script = 'read _; echo "$1"; read _; echo "$2"; echo "$3"; read _';
    const editor = stage.start(["acp", "--proxy", "--", "/bin/sh", "-c", script, "agent", ...lines.map((line) => JSON.stringify({ jsonrpc: "2.0", ...line }))]);
    await editor.ask("session/new", { cwd: stage.project, mcpServers: [] });
    await editor.ask("session/prompt", { sessionId: "one", prompt: [{ type: "text", text: "Do it." }] });
    await editor.exit();
    await stage.settled();
    assert.deepEqual([stage.cards.length, stage.notices.length], [1, 1]);
    assert.match(stage.cards[0], /1\/1.*Count the stock/s);
  });
});
