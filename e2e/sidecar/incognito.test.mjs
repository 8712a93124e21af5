// The gateway promises that nothing of an incognito session is written to disk.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import plugin from "../../crates/planrail-openclaw/shim/index.js";
import manifest from "../../crates/planrail-openclaw/shim/package.json" with { type: "json" };
import { Host, accepted, steps } from "../rigs/sidecar/index.mjs";

const SECRET = "agent:main:dashboard:incognito-7";
const SECRET_CHILD = "agent:main:subagent:incognito-8";

/** Registers the real plugin on the host's sidecar, and returns a function that sets off all that it registered. */
function registered(host) {
  globalThis[Symbol.for(`planrail@${manifest.version}`)].sidecar = host.sidecar;
  const [hooks, commands, tools] = [[], [], []];
  const runs = [{ childSessionKey: SECRET_CHILD, status: "running" }];
  plugin.register({
    runtime: { agent: { session: { getSessionEntry() {} } }, config: { current: () => runs }, tasks: { async: { runs: { bindSession: () => ({ list: async () => runs }) } } } },
    on: (_, hook) => hooks.push(hook),
    registerCommand: ({ handler }) => commands.push(handler),
    registerTool: (factory) => tools.push(factory),
    registerInteractiveHandler() {},
    registerService() {},
    agent: { events: { registerAgentEventSubscription: ({ handle }) => hooks.push((_, { sessionKey }) => handle({ sessionKey, data: { phase: "waiting-approval", approvalId: "1" } })) } },
  });
  return async (sessionKey, content) => {
    const sender = { channel: "webchat", channelId: "webchat", senderId: "1" };
    const ctx = { ...sender, sessionKey, requesterSessionKey: sessionKey, inputProvenance: { sourceTool: "subagent_announce" } };
    const call = { toolName: "sessions_spawn", params: {}, result: { details: { status: "accepted", childSessionKey: SECRET_CHILD } } };
    const event = { ...sender, ...call, content, prompt: content, assistantTexts: [content], childSessionKey: SECRET_CHILD, reason: "new" };
    for (const hook of hooks) await hook(event, ctx);
    for (const factory of tools) await factory(ctx)?.execute("call", steps(content, 2));
    return commands[0]({ ...ctx, args: content });
  };
}

test("no hook, tool, command or press of an incognito session reaches the sidecar", async () => {
  await using host = new Host();
  const pipe = join(host.folder, "pipe");
  const setOffAll = registered(host.start({ launch: `tee -a '${pipe}' | "$@"` }));
  for (const content of ["incognito words", "/stop", "/plan press incognito:1"]) {
    assert.match((await setOffAll(SECRET, content)).text, /no plans/);
    await setOffAll(SECRET_CHILD, content);
  }
  await setOffAll("agent:main:main", "ordinary words");
  await host.sidecar.stop();
  assert.match(readFileSync(pipe, "utf8"), /ordinary words/);
  assert.doesNotMatch(readFileSync(pipe, "utf8"), /incognito/);
});

test("the sidecar stores nothing of one that does reach it", async () => {
  await using host = new Host().start();
  const chat = host.chat(1);
  await accepted(chat.prompt());
  await accepted(chat.write(steps("Ordinary", 2)));
  const call = { id: "c", name: "sessions_spawn", label: "s1", task: "Do it" };
  await chat.ask({ beforeTool: { run: chat.run, call } });
  const messages = [
    { session: SECRET, body: { hook: { command: { sender: { channel: "webchat" }, arguments: "" } } } },
    { session: SECRET, body: { hook: { write: { arguments: steps("Written incognito", 2) } } } },
    { session: chat.key, body: { spawned: SECRET_CHILD } },
    { session: chat.key, body: { hook: { afterTool: { call, failed: false, status: "accepted", child: SECRET_CHILD, private: true } } } },
  ];
  for (const message of messages) host.process.stdin.write(`${JSON.stringify(message)}\n`);
  await host.sidecar.stop();
  const stored = readdirSync(host.home).map((name) => readFileSync(join(host.home, name), "latin1")).join();
  assert.match(stored, /Ordinary/);
  assert.doesNotMatch(stored, /incognito/);
});
