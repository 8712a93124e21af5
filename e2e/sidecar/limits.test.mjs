// Each limit, from both sides, in a process whose memory and processor time are capped.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { Host, accepted, steps } from "../rigs/sidecar/index.mjs";

const MIB = 1 << 20;
const host = new Host();
const chat = host.chat(1);
const TITLE = "Kept";
const withItem = (item) => ({ title: TITLE, items: [{ content: "Look", ...item }] });
const zeros = (count) => `[${"0,".repeat(count)}0]`;
let first, stored;

before(async () => {
  first = host.start({ launch: 'ulimit -d 400000; ulimit -t 120; exec "$@"' }).process;
  await accepted(chat.prompt());
  await accepted(chat.write(steps(TITLE, 3)));
  stored = await revisions();
});
after(() => host[Symbol.asyncDispose]());

const revisions = async () => (await host.plans()).map(({ id, revision, items }) => [id, revision, items.map(({ content }) => content)]);

const refused = {
  "1,001 items": [() => steps(TITLE, 1001), /1001.*1,?000/],
  "100,000 items": [() => steps(TITLE, 100_000), /100000.*1,?000/],
  "a title of 4,001 characters": [() => steps("字".repeat(4001), 2), /title .*4000/],
  "content of 4,001 characters": [() => withItem({ content: "x".repeat(4001) }), /content .*4000/],
  "content of 30 MiB": [() => withItem({ content: "x".repeat(30 * MIB) }), /content .*4000/],
  "a message of 4,001 characters": [() => ({ ...steps(TITLE, 3), message: "x".repeat(4001) }), /message .*4000/],
  "an agentTask of 64 KiB and a byte": [() => withItem({ agentTask: "x".repeat(64 * 1024 + 1) }), /agentTask .*65536/],
  "a call of 64 MiB": [() => withItem({ content: "x".repeat(64 * MIB) }), /64 MiB/],
  "ten million tiny items": [() => ({ title: TITLE, items: JSON.parse(zeros(1e7)) }), /1000000 values/],
  "as many tiny items as a call may hold": [() => ({ title: TITLE, items: Array(999_900).fill(0) }), /999900.*1,?000/],
  "as many tiny objects as a call may hold": [() => ({ title: TITLE, items: Array(499_900).fill({ a: 0 }) }), /499900.*1,?000/],
  "ten million tiny items in a string": [() => ({ title: TITLE, items: zeros(1e7) }), /1000000 values/],
  "lists 1,000 deep": [() => ({ title: TITLE, items: JSON.parse("[".repeat(1000) + "]".repeat(1000)) }), /recursion/],
};

for (const [name, [make, message]] of Object.entries(refused)) {
  test(`refused, with the stored plan untouched: ${name}`, async () => {
    const { refusal, error } = await chat.write(make());
    assert.match(refusal ?? error, message);
    assert.equal(host.process, first, "the sidecar died");
    assert.deepEqual(await revisions(), stored);
  });
}

test("a plan that stands at every limit is taken whole", async () => {
  const plan = { ...steps("字".repeat(4000), 1000), message: "m".repeat(4000) };
  plan.items.forEach((item, n) => Object.assign(item, { content: `${n}`.padEnd(4000, "x"), blockedBy: n ? [`s${n}`] : [] }));
  plan.items[0].agentTask = "x".repeat(64 * 1024);
  await accepted(chat.write(plan));
  const { title, message, items } = (await host.plans()).at(-1);
  assert.deepEqual([title, message, items[0].agentTask], [plan.title, plan.message, plan.items[0].agentTask]);
  assert.deepEqual(items.map(({ content }) => content), plan.items.map(({ content }) => content));
});
