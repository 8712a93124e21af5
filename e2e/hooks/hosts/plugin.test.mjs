// The plugin in a real `opencode serve`, with a script in planrail's place: what it tells, and what it does with answers.
import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { open } from "../../rigs/hooks/rig.mjs";

const task = (id, prompt) => ({ id, name: "task", args: { description: id, prompt, subagent_type: "general" } });
const read = { id: "read", name: "read", args: { filePath: "notes.txt" } };
const bash = (command) => ({ id: "bash", name: "bash", args: { command, description: "Runs it" } });
const script = {
  "Delegate.": [{ calls: [task("early", "Ship.")] }, { calls: [task("api", "As written.")] }, { calls: [task("docs", "Fail.")] }, { text: "I'll go on." }],
  "As rewritten.": [{ calls: [read] }, { text: "It uses CSV." }],
  "SENT BACK": [{ text: "Finished." }],
  "Fail.": [{ fail: "No such model." }],
  "Think.": [{ text: "Late.", delay: 600_000 }],
  "Sleep.": [{ calls: [bash("sleep 600")] }],
  "Remove.": [{ calls: [bash("rm notes.txt")] }],
  "Read.": [{ calls: [read] }, { text: "Read it." }],
};

/** Runs as planrail. */
function answer({ hook_event_name: event, source, tool_use_id: id, tool_input, last_assistant_message: reply }) {
  const specific = (fields) => ({ hookSpecificOutput: { hookEventName: event, ...fields } });
  if (event === "PreToolUse" && id === "early") return specific({ permissionDecision: "deny", permissionDecisionReason: "NOT YET" });
  if (event === "PreToolUse" && id === "api") return specific({ updatedInput: { ...tool_input, prompt: "As rewritten." } });
  if (reply === "I'll go on.") return { decision: "block", reason: "SENT BACK" };
  return specific({ additionalContext: event === "Stop" ? undefined : `<${source ?? event}>` });
}

let agent, url;

async function until(find) {
  for (const deadline = Date.now() + 120_000; Date.now() < deadline; await sleep(50)) {
    const found = await find();
    if (found) return found;
  }
  assert.fail(`waited in vain for ${find}\n${JSON.stringify(agent.calls().slice(-8), null, 1)}`);
}

async function call(path, body) {
  const response = await fetch(url + path, body && { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });
  assert.ok(response.ok, `${path}: ${response.status}`);
  return response.status === 204 ? undefined : response.json();
}

async function begin(text, more) {
  const { id } = await call("/session", {});
  const calls = () => agent.calls().filter(({ session_id }) => session_id === id);
  const say = (text, more) => call(`/session/${id}/prompt_async`, { parts: [{ type: "text", text }], ...more });
  await say(text, more);
  return {
    id,
    calls,
    say,
    events: () => calls().map(({ hook_event_name, agent_id }) => (agent_id ? "  " : "") + hook_event_name),
    reaches: (event, count = 1) => until(() => calls().filter((call) => call.hook_event_name === event && !call.agent_id)[count - 1]),
  };
}

const sent = (prompt) => JSON.stringify(agent.requests.findLast((request) => request.prompt === prompt).body);

async function serve() {
  const { child } = agent.launch(["opencode", "serve", "--hostname", "127.0.0.1", "--port", "0"]);
  for (url = undefined; !url; ) [url] = /http:\S+/.exec(await once(child.stdout, "data")) ?? [];
}

before(async () => {
  agent = await open("opencode", { script, settings: { permission: { bash: { "rm *": "ask" } } } });
  const program = join(agent.home, "answer.cjs");
  writeFileSync(program, `console.log(JSON.stringify((${answer})(require(process.argv[2]))))`);
  agent.recordCalls(`node "${program}" "$call"`);
  await serve();
});
after(() => agent.close());

test("a turn with subagents is told in order, and every kind of answer is carried out", async () => {
  const session = await begin("Delegate.");
  await session.reaches("Stop", 2);
  assert.deepEqual(session.events(), [
    ...["SessionStart", "UserPromptSubmit", "PreToolUse"],
    ...["PreToolUse", "  SubagentStart", "  PreToolUse", "  PostToolUse", "  SubagentStop", "PostToolUse"],
    ...["PreToolUse", "  SubagentStart", "  StopFailure", "PostToolUseFailure"],
    ...["Stop", "UserPromptSubmit", "Stop"],
  ]);
  const field = (event, name) => session.calls().flatMap((call) => (call.hook_event_name === event ? [call[name]] : []));
  assert.deepEqual(field("SubagentStart", "tool_use_id"), ["api", "docs"]);
  assert.deepEqual(field("SubagentStop", "last_assistant_message"), ["It uses CSV."]);
  assert.deepEqual(field("SubagentStop", "tokens"), [220]);
  assert.deepEqual(field("UserPromptSubmit", "synthetic"), [undefined, true]);
  assert.deepEqual(field("Stop", "last_assistant_message"), ["I'll go on.", "Finished."]);
  assert.match(field("PostToolUse", "tool_response")[0].output, /Exports use CSV/);
  for (const text of ["<startup>", "<UserPromptSubmit>", "NOT YET", "<PostToolUse>"]) assert.ok(sent("SENT BACK").includes(text), text);
  assert.ok(sent("As rewritten.").includes("<SubagentStart>"));
});

test("Esc, a refused permission and an error are no stop", async () => {
  const thinking = await begin("Think.");
  await until(() => agent.requests.some(({ prompt }) => prompt === "Think."));
  await call(`/session/${thinking.id}/abort`, {});
  const sleeping = await begin("Sleep.");
  await sleeping.reaches("PreToolUse");
  await call(`/session/${sleeping.id}/abort`, {});
  const removing = await begin("Remove.");
  assert.equal((await removing.reaches("PermissionRequest")).tool_input.command, "rm notes.txt");
  await call(`/permission/${(await call("/permission"))[0].id}/reply`, { reply: "reject" });
  const failing = await begin("Fail.");

  for (const [session, end] of [[thinking, "Interrupt"], [sleeping, "Interrupt"], [removing, "Interrupt"], [failing, "StopFailure"]]) {
    await session.reaches(end);
    await session.say("Read.");
    await session.reaches("Stop");
    assert.deepEqual(session.events().filter((event) => /Stop|Interrupt/.test(event)), [end, "Stop"]);
  }
});

test("the plan agent, a compaction, an exit and a resume are told", async () => {
  const session = await begin("Read.", { agent: "plan" });
  assert.equal((await session.reaches("Stop")).permission_mode, "plan");
  await call(`/session/${session.id}/summarize`, { providerID: "loopback", modelID: "scripted", auto: true });
  assert.equal((await session.reaches("SessionStart", 2)).source, "compact");
  assert.ok(JSON.stringify(agent.requests.at(-1).body).includes("<compact>"));
  await call("/instance/dispose", {});
  await session.reaches("SessionEnd");
  await session.say("Hello.", { agent: "build" });
  assert.equal((await session.reaches("SessionStart", 3)).source, "resume");
  assert.equal((await session.reaches("UserPromptSubmit", 2)).permission_mode, "default");
});

test("a binary that hangs is waited for once", async () => {
  agent.recordCalls("exec sleep 600");
  const session = await begin("Read.");
  await until(async () => JSON.stringify(await call(`/session/${session.id}/message`)).includes("Read it."));
  assert.deepEqual(session.events(), ["SessionStart"]);
});
