// `planrail mcp`, driven by the official SDK's client.
import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { todos } from "../rigs/acp/scenarios.mjs";
import { binary, freshHome, outline } from "./home.mjs";

async function connect(t, home = freshHome(t), ...args) {
  const client = new Client({ name: "test-client", version: "1" });
  const transport = new StdioClientTransport({ command: binary, args: ["mcp", ...args], env: home.env, stderr: "ignore" });
  await client.connect(transport);
  t.after(() => client.close());
  async function call(name, args) {
    const { isError, content, structuredContent } = await client.callTool({ name, arguments: args });
    assert.ok(!isError, content[0].text);
    assert.deepEqual(JSON.parse(content[0].text), structuredContent);
    return structuredContent;
  }
  async function refusal(name, args) {
    const { isError, content } = await client.callTool({ name, arguments: args });
    assert.ok(isError, content[0].text);
    return content[0].text;
  }
  const write = (...list) => call("todo_write", { todos: todos(...list) });
  return { home, client, pid: transport.pid, call, refusal, write, read: (args) => call("plan_read", args) };
}

const chain = [["a", "Fetch"], ["b", "Clean", "a"], ["c", "Report", "a", "b"]];

test("three tools, with plain schemas, that ask for the tag", async (t) => {
  const { client } = await connect(t);
  const { tools } = await client.listTools();
  assert.deepEqual(tools.map((tool) => tool.name), ["plan_write", "todo_write", "plan_read"]);
  assert.doesNotMatch(JSON.stringify(tools), /"anyOf"|"oneOf"|"const"|"\$ref"|"type":\[/);
  for (const tool of tools.slice(0, 2)) assert.match(tool.description, /\[todo:ID\]/);
  await assert.rejects(client.callTool({ name: "plan_delete", arguments: {} }), /no tool "plan_delete"/);
});

test("a plan keeps its id until it is cleared, or new work follows its end", async (t) => {
  const { home, write, read } = await connect(t);
  assert.equal((await write([])).planId, null);
  assert.equal((await read()).planId, null);
  const first = (await write(chain, "", "a")).planId;
  assert.equal((await write(chain.slice(0, 2), "a")).planId, first);
  assert.equal((await write(chain.slice(0, 2), "a b")).planId, first);
  assert.equal((await write(chain.slice(0, 2), "a b")).planId, first, "saying it again is no new work");

  const second = (await write(chain)).planId;
  assert.equal((await write([])).planId, second);
  assert.deepEqual(await read().then((plan) => [plan.active, plan.standing]), [false, "cleared"]);
  const third = (await write(chain)).planId;
  assert.equal(new Set([first, second, third]).size, 3);
  const stored = Object.fromEntries((await home.plans()).map((plan) => [plan.id, plan.standing]));
  assert.deepEqual(stored, { [first]: "completed", [second]: "cleared", [third]: "idle" });
  assert.deepEqual(outline(await read({ planId: first })), ["a completed", "b completed <a"]);
});

test("a todo with no blockedBy keeps its dependencies, less those that left; [] removes them", async (t) => {
  const { call, write, read } = await connect(t);
  await write(chain);
  await write([["a", "Fetch"], ["b", "Clean well"], ["c", "Report"]]);
  assert.deepEqual(outline(await read()), ["a ready", "b blocked <a", "c blocked <a <b"]);
  await write([["b", "Clean well"], ["c", "Report"]]);
  assert.deepEqual(outline(await read()), ["b ready", "c blocked <b"]);
  await call("todo_write", { todos: todos([["b", "Clean well"], ["c", "Report"]]).map((it) => ({ ...it, blockedBy: [] })) });
  assert.deepEqual(outline(await read()), ["b ready", "c ready"]);
});

test("todos with no ids get some, and keep them", async (t) => {
  const { call, read } = await connect(t);
  await call("todo_write", { todos: [{ content: "Fetch", status: "pending" }, { content: "Clean", status: "pending" }] });
  const [fetch, clean] = (await read()).items.map((item) => item.id);
  await call("todo_write", { todos: [{ content: "Clean", status: "pending" }, { content: "fetch.", status: "completed" }] });
  assert.deepEqual(outline(await read()), [`${clean} ready`, `${fetch} completed`]);
});

test("a bad call names its cause and changes nothing", async (t) => {
  const { home, write, refusal } = await connect(t);
  const { planId } = await write(chain);
  const before = await home.plans();
  const many = (count) => Array.from({ length: count }, (_, n) => [`t${n}`, `Step ${n}`]);
  const cases = [
    [todos([["a", "One"], ["a", "Two"]]), /two items have the id "a"/],
    [todos([["x", "One", "ghost"]]), /"ghost", which is not in the list/],
    [todos([["x", "One", "x"]]), /names the item itself/],
    [todos([["x", "One"], ["y", "Two", "x", "x"]]), /repeats "x"/],
    [todos([["x", "One", "y"], ["y", "Two", "x"]]), /cycle: . -> . -> ./],
    [todos([["a", "Fetch", "c"], ["b", "Clean"], ["c", "Report"]]), /cycle/],
    [[{ id: "x", status: "pending" }], /todos\[0\] has no content/],
    [[{ id: "x", content: "One", status: "soonish" }], /todos\[0\]\.status is "soonish"/],
    [undefined, /todos is missing/],
    [7, /todos must be a list/],
    [todos(many(1001)), /1001 items and the limit is 1000/],
    [todos([["x", "x".repeat(4001)]]), /todos\[0\]\.content is over the limit of 4000/],
  ];
  for (const [list, cause] of cases) {
    const text = await refusal("todo_write", { todos: list });
    assert.match(text, cause);
    assert.ok(text.includes(planId));
  }
  const items = [{ content: "One" }];
  assert.match(await refusal("plan_write", { title: "x".repeat(4001), items }), /title is over the limit/);
  assert.match(await refusal("plan_write", { title: "T", items, message: "x".repeat(4001) }), /message is over the limit/);
  assert.match(await refusal("plan_write", { title: "T", items: [{ content: "One", agentTask: "x".repeat(65537) }] }), /limit is 65536/);
  assert.match(await refusal("plan_read", { planId: "nothing" }), /No plan has the id "nothing"/);
  assert.deepEqual(await home.plans(), before);
  assert.equal((await write(many(1000))).planId, planId);
});

test("plan_write takes what models send, and goes by title", async (t) => {
  const { home, call, read } = await connect(t);
  const blog = await call("plan_write", { title: "Move the blog", items: "[{'id': 'a', 'content': 'Export'}, {'id': 'b', 'content': 'Import', 'blocked_by': 'a'}]" });
  const photos = await call("plan_write", { title: "Tidy photos", items: { content: "Sort" } });
  const update = { title: "move the blog", items: [{ id: "a", status: "done" }, { id: "b" }], message: "Halfway" };
  assert.deepEqual(await call("plan_write", update).then((it) => [it.planId, it.revision]), [blog.planId, 2]);
  assert.match((await call("plan_write", update)).summary, /Nothing changed/);

  const shown = await home.json("show", blog.planId);
  assert.deepEqual([outline(shown), shown.message, shown.source, shown.mode], [["a completed", "b ready <a"], "Halfway", "test-client", "observed"]);
  assert.deepEqual((await read({ planId: blog.planId })).otherActivePlans, [{ planId: photos.planId, title: "Tidy photos" }]);
  assert.equal((await read()).planId, blog.planId, "the current plan is the one written last");
});

test("what was answered survives kill -9, and --session goes on with it", async (t) => {
  const first = await connect(t, undefined, "--session", "site");
  const { planId } = await first.write(chain);
  process.kill(first.pid, "SIGKILL");
  assert.equal((await (await connect(t, first.home)).read()).planId, null);
  const second = await connect(t, first.home, "--session", "site");
  assert.deepEqual(await second.write(chain, "a").then((it) => [it.planId, it.revision]), [planId, 2]);
});

test("a store that cannot be opened is a tool error, until it can", async (t) => {
  const home = freshHome(t);
  writeFileSync(home.env.PLANRAIL_HOME, "a file where the folder should be");
  const { write, refusal } = await connect(t, home);
  assert.match(await refusal("todo_write", { todos: todos(chain) }), /The plan was not saved: .*set PLANRAIL_HOME/);
  rmSync(home.env.PLANRAIL_HOME);
  assert.equal((await write(chain)).revision, 1);
});

test("a message past the limit is refused, and the next is served", async (t) => {
  const { client, write } = await connect(t);
  const huge = { jsonrpc: "2.0", id: "huge", method: "tools/call", params: { name: "todo_write", arguments: { todos: "x".repeat(64 << 20) } } };
  const { promise, resolve } = Promise.withResolvers();
  const deliver = client.transport.onmessage;
  client.transport.onmessage = (message) => (message.id === "huge" ? resolve(message) : deliver(message));
  await client.transport.send(huge);
  assert.equal((await promise).error.code, -32600);
  assert.equal((await write(chain)).revision, 1);
});
