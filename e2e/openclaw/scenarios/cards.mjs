// A plan, its one card and its one final answer.
import assert from "node:assert/strict";
import { test } from "node:test";
import { FORUM, USER, call } from "../../rigs/openclaw/index.mjs";
import { GROUP_OF, MUTE_TOPIC, coordinator, itemOf, reports, says, spawn, writePlan } from "../stage.mjs";

const DIAMOND = { a: [], b: ["a"], c: ["a"], d: ["b", "c"] };

export default (on) => {
  for (const [place, where] of Object.entries({ "a direct chat": { chat: USER }, "a forum topic": { chat: FORUM, thread: 7 } })) {
    test(`a diamond in ${place} fills one card, and gives one answer`, async () => {
      const bothRun = /Step b\s+Searching · 1 step[^]*Step c\s+Searching · 1 step/;
      const overlap = (turn) => "bc".includes(itemOf(turn)) && scene.until(() => scene.cards()[0]?.history.some(({ text }) => bothRun.test(text.replace(/<.*?>/g, ""))));
      const scene = on.scene({ ...where, agent: coordinator("Diamond", DIAMOND), worker: reports("done", overlap) });
      scene.say("Run the four steps.");

      await scene.card(/4\/4 \(100%\)/);
      await scene.hears(/Final answer/);
      await scene.settled();
      assert.equal(scene.cards().length, 1);
      assert.deepEqual(scene.said(), ["Under way.", "Final answer."]);
      assert.deepEqual(scene.workerTurns.map(itemOf).sort(), ["a", "b", "c", "d"]);
      assert.match(scene.workerTurns.at(-1).prompt, /result of b[^]*result of c/);
      assert.match(scene.turns[0].prompt, /<plan_available>/);
      assert.match(scene.turns[0].system, /<follow_through>/);
      assert.ok(!scene.turns[0].tools.includes("progress_card") && !scene.turns[0].tools.includes("plan_report"));
    });
  }

  for (const [place, where] of Object.entries({ "the second bot's direct chat": () => ({ chat: USER, bot: on.telegram.second }), "a group": () => ({}) })) {
    test(`a coordinator that yields in ${place} still starts each step when it is ready, and answers once`, async () => {
      const scene = on.scene({
        ...where(),
        async *agent(turn) {
          const reply = yield* coordinator("Yielding", { a: [], b: [], c: ["a"] })(turn);
          const spawned = scene.requests.findLast(({ subagent }) => !subagent).results.some((result) => result.includes("childSessionKey"));
          return spawned ? yield call("sessions_yield", {}) : reply;
        },
        worker: reports("done", (turn) => itemOf(turn) === "b" && scene.until(() => scene.workerTurns.length === 3)),
      });
      scene.say("Run the three steps.");

      await scene.card(/3\/3/);
      await scene.hears(/Final answer/);
      await scene.settled();
      assert.deepEqual(scene.said().filter((text) => /Final answer|RAW/.test(text)), ["Final answer."]);
    });
  }

  test("a scheduled job may spawn with no plan", async () => {
    let spawned;
    const scene = on.scene({
      async *agent(turn) {
        if (!turn.byPerson) return void (spawned ??= yield spawn(turn, "nightly"));
        const schedule = { kind: "at", at: new Date(Date.now() + 3_600_000).toISOString() };
        const job = { name: "nightly", schedule, sessionTarget: "isolated", payload: { kind: "agentTurn", message: `Run it ${turn.tag}` } };
        const [, jobId] = (yield call("automations", { action: "add", job })).match(/"id\\?": \\?"([\da-f-]{36})/);
        yield call("automations", { action: "run", jobId, runMode: "force" });
        return "Scheduled.";
      },
      worker: says("Done."),
    });
    scene.say("Schedule the nightly job.");

    assert.match(await scene.until(() => spawned), /accepted/);
    assert.deepEqual(scene.cards(), []);
  });

  test("arguments are taken as models send them, and a refusal names its cause", async () => {
    const forms = [
      '[{"content": "One", "status": "Done"}]',
      "[{'content': 'One', 'status': 'completed', 'activeForm': None}]",
      { content: "One", status: "canceled" },
      [{ id: 1, content: "One", status: "DONE", colour: "red" }, { id: 2, content: "Two", status: "done", blocked_by: "1", agentTask: null }],
      [{ content: "Half an emoji \ud83d", status: "done" }],
    ];
    const results = [];
    const scene = on.scene({
      async *agent() {
        for (const [index, items] of forms.entries()) results.push(yield call("plan_write", { title: `Form ${index}`, items }));
        results.push(yield call("plan_write", { title: "Loop", items: [{ id: "a", content: "A", blockedBy: "b" }, { id: "b", content: "B", status: "in-progress", blockedBy: ["a"] }] }));
        return "All written.";
      },
    });
    scene.say("Write them down.");

    await scene.hears(/All written/);
    assert.match(results.pop(), /cycle: a -> b -> a/);
    for (const result of results) assert.match(result, /created/);
    await scene.until(() => scene.cards().length === forms.length);
    assert.deepEqual(scene.said(), ["All written."]);
  });

  test("in Code Mode the inner calls are judged and counted", async () => {
    const run = (code) => call("exec", { code });
    const inner = ({ calls: [{ name, args }] }) => `await ${name}(${JSON.stringify(args)})`;
    const results = [];
    const scene = on.scene({
      chat: GROUP_OF.coder,
      async *agent(turn) {
        if (turn.byPerson) {
          results.push(yield run(`return ${inner(spawn(turn, "a"))}`));
          yield* writePlan({ title: "Coded", items: [{ id: "a", content: "Step a" }] });
          results.push(yield run('return await exec({command: "true"})'));
          yield run(`return ${inner(spawn(turn, "a"))}`);
          return "Under way.";
        }
        if (/Deliver/.test(turn.prompt)) yield run(`return ${inner(call("message", { action: "send", message: "Final answer." }))}`);
      },
      async *worker() {
        yield run('await ls({path: "."}); return await ls({path: "."})');
        yield call("plan_report", { status: "done", result: "fine" });
        return "RAW OUTPUT";
      },
    });
    scene.say("Run the step.");

    await scene.hears(/Final answer/);
    await scene.settled();
    assert.match(results[0], /no open plan/);
    assert.match(results[1], /sessions_spawn with label \\*"a/);
    const [{ executions }] = JSON.parse(await on.gateway.planrail("show", "Coded", "--json")).items;
    assert.deepEqual(executions.map(({ toolCount, status, tokens }) => [toolCount, status, tokens]), [[2, "completed", 220]]);
    assert.ok(!scene.said().some((text) => text.includes("RAW OUTPUT")));
  });

  test("an agent with no message tool is woken in its topic, in quiet hours, to deliver its result", async () => {
    const scene = on.scene({ chat: FORUM, thread: MUTE_TOPIC, agent: coordinator("Mute", { a: [] }) });
    scene.say("Run the step.");

    await scene.hears(/Final answer/);
    await scene.settled();
    assert.deepEqual(scene.said(), ["Under way.", "Final answer."]);
  });

  test("an agent that is set to off gets nothing of planrail", async () => {
    const scene = on.scene({ chat: GROUP_OF.off, agent: says("Got it, I'll handle it.") });
    scene.say("Check the disk.");

    await scene.hears(/Got it/);
    assert.ok(!scene.turns[0].tools.includes("plan_write"));
    assert.doesNotMatch(scene.turns[0].prompt + scene.turns[0].system, /<plan_available>|<follow_through>/);
  });
};
