// A gateway on which commands need approval, first without planrail and then with it. It also compacts a chat in mid-plan.
import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, describe, test } from "node:test";
import { serve } from "../../rigs/board/serve.mjs";
import { call, startRig, until } from "../../rigs/openclaw/index.mjs";
import { coordinator, createStage, itemOf, reports, retrier, spawn } from "../stage.mjs";

const NO_SCOPE = /missing scope: operator\.approvals/;

let rig, scene, board;

before(async () => {
  const config = {
    // The gateway lets a subagent ask only when its parent's turn came from a client that signed in with no shared secret.
    gateway: { auth: { mode: "none", token: undefined } },
    tools: { exec: { mode: "ask" } },
    agents: { defaults: { heartbeat: { every: "0m" }, compaction: { keepRecentTokens: 1 } } },
  };
  rig = await startRig({ config });
  rig.home = join(rig.gateway.home, "planrail");
  scene = createStage(rig);
});
after(async () => {
  try {
    await rig?.stop();
  } finally {
    await board?.stop();
  }
});
afterEach((scenario) => {
  if (!scenario.passed) scenario.diagnostic(`The gateway's log:\n${rig?.gateway.log().slice(-8000)}`);
});

const inWorkspace = (name) => join(rig.gateway.home, "workspace", name);
const touch = (name) => call("exec", { command: `touch ${name}` });

/** The gateway's own request, which goes to the owner's direct chat. */
const requestFor = (name) => until(() => rig.telegram.messages.find(({ visible }) => visible.startsWith("Approval required") && visible.includes(`touch ${name}`)));

/** The page of the plan with this title. */
async function pageOf(title) {
  const cookie = (await fetch(board.url, { redirect: "manual" })).headers.getSetCookie()[0].split(";")[0];
  const get = async (path) => (await fetch(new URL(path, board.origin), { headers: { cookie } })).text();
  const links = (await get("/")).split('href="').filter((link) => link.startsWith("/plans/"));
  return get(links.find((link) => link.includes(title)).split('"')[0]);
}

test("without planrail, the main agent can ask for approval and its subagent cannot", async () => {
  let result;
  const chat = scene({
    async *agent(turn) {
      yield touch("by-agent");
      yield spawn(turn, "work", { expectsCompletionMessage: false });
      return "Under way.";
    },
    async *worker() {
      result = yield touch("by-subagent");
      return "It did not run.";
    },
  });
  chat.say("Make two files.");
  rig.telegram.press(await requestFor("by-agent"), "Allow Once");

  assert.match(await chat.until(() => result), NO_SCOPE);
  await chat.hears(/Under way/);
  assert.deepEqual(["by-agent", "by-subagent"].map(inWorkspace).map(existsSync), [true, false]);
});

describe("with planrail", () => {
  before(async () => {
    const { gateway } = rig;
    await gateway.stop();
    gateway.env.PLANRAIL_HOME = rig.home;
    await gateway.planrail("install", "openclaw");
    writeFileSync(join(gateway.home, "allowed"), "#!/bin/sh\n", { mode: 0o755 });
    await gateway.cli("approvals", "allowlist", "add", join(gateway.home, "allowed"));
    await gateway.start();
    board = await serve(["board"], { home: rig.home });
  });

  test("both kinds of worker are refused alike, at no cost in attempts, and can run what is on the allow list", async () => {
    const checks = { a: "touch check-a", b: "touch check-b", c: join(rig.gateway.home, "allowed") };
    const items = Object.entries(checks).map(([id, check]) => ({ id, content: `Step ${id}`, check, blockedBy: id === "a" ? [] : ["a"] }));
    const results = {};
    const chat = scene({
      agent: retrier("Unasked", items),
      async *worker(turn) {
        results[itemOf(turn)] = yield call("exec", { command: checks[itemOf(turn)] });
        return yield* reports("done")(turn);
      },
    });
    chat.say("Do all three.");

    await chat.hears(/Final answer/);
    await chat.card(/Step a · reported done, check not run[^]*Step b · reported done, check not run[^]*Step c · check passed/);
    const starters = chat.workerTurns.map((turn) => `${itemOf(turn)} by ${turn.task ? "the agent" : "planrail"}`);
    assert.deepEqual(starters.sort(), ["a by the agent", "b by planrail", "c by planrail"]);
    for (const id of "ab") assert.match(results[id], NO_SCOPE);
  });

  for (const [answer, chatId] of [["Allow Once", -1005000000001], ["Deny", -1005000000002]]) {
    test(`a worker that waits for approval shows that on the card and the board, until "${answer}"`, async () => {
      const [title, file] = [`Held until ${answer}`, `held${chatId}`];
      const mayReport = Promise.withResolvers();
      const chat = scene({
        chat: chatId,
        agent: coordinator(title, { a: [] }),
        async *worker(turn) {
          yield touch(file);
          await mayReport.promise;
          return yield* reports("done")(turn);
        },
      });
      const place = ["--session-key", `agent:main:telegram:group:${chatId}`, "--channel", "telegram", "--to", String(chatId), "--deliver"];
      const request = `Make the file. ${chat.tag}`;
      chat.unanswered.push(request);
      await rig.gateway.cli("agent", ...place, "--message", request);

      await chat.card(/Step a\s+Waiting for approval · 1 step[^]*Answer it where the gateway asked/);
      assert.match(await pageOf(title), /Waiting for approval/);
      rig.telegram.press(await requestFor(file), answer);

      assert.doesNotMatch((await chat.card(/Step a\s+Running a command/)).visible, /approval/);
      assert.doesNotMatch(await pageOf(title), /for approval/);
      mayReport.resolve();
      await chat.card(/1\/1/);
      assert.equal(existsSync(inWorkspace(file)), answer !== "Deny");
    });
  }

  test("after /compact the agent is given its whole plan again, and the plan finishes", async (t) => {
    const compacted = Promise.withResolvers();
    const chat = scene({ agent: coordinator("Compacted", { a: [], b: ["a"] }), worker: reports("done", (turn) => itemOf(turn) === "a" && compacted.promise) });
    const staged = rig.model.script;
    t.after(() => (rig.model.script = staged));
    // The summary forgets the plan.
    rig.model.script = (request) => (request.system.includes("context summarization assistant") ? `They talked. ${chat.tag}` : staged(request));
    async function turnAfter(text) {
      const before = chat.said().length;
      chat.say(text);
      await chat.until(() => chat.said().length > before);
      return chat.turns.at(-1);
    }
    await turnAfter("Do both.");
    await chat.card(/Step a\s+Searching/);
    const earlier = await turnAfter("How is it going?");
    const recallsWriting = ({ body }) => body.messages.some(({ tool_calls: calls }) => calls?.some((it) => it.function.name === "plan_write"));
    assert.ok(recallsWriting(earlier));
    assert.doesNotMatch(earlier.prompt, /<current_plan>/);

    chat.say("/compact");
    await chat.hears(/Compacted \(/);
    const later = await turnAfter("And now?");
    assert.match(later.prompt, /<current_plan>[^]*a \[in_progress\] "Step a"[^]*b \[pending\] "Step b" blockedBy a/);
    assert.ok(!recallsWriting(later));

    compacted.resolve();
    await chat.card(/2\/2 \(100%\)/);
    await chat.hears(/Final answer/);
    assert.deepEqual([chat.workerTurns.map(itemOf), chat.cards().length], [["a", "b"], 1]);
  });

  test("doctor warns of it", async () => {
    assert.match(await rig.gateway.planrail("doctor"), /^warn +approvals +agent main's commands can need approval/m);
  });
});
