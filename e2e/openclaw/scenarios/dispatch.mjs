// Steps that start with no call of the main agent's model, solo plans, and running a plan again.
import assert from "node:assert/strict";
import { test } from "node:test";
import { USER, call } from "../../rigs/openclaw/index.mjs";
import { STEPWISE, calls, coordinator, itemOf, itemsOf, obey, reports, writePlan } from "../stage.mjs";

const CHAIN = { a: [], b: ["a"], c: ["b"] };
const agentCalls = (scene) => scene.requests.filter((request) => !request.subagent).length;
const hangsAt = (item) => reports("done", (turn) => itemOf(turn) === item && turn === turn.scene.workerTurns.find((it) => itemOf(it) === item) && new Promise(() => {}));

export default (on) => {
  test("a plan wider than the gateway's slots takes five calls of the main agent, and each worker starts afresh", async () => {
    const middle = [..."bcdefg"];
    const steps = { a: [], ...Object.fromEntries(middle.map((id) => [id, ["a"]])), h: middle };
    const scene = on.scene({ agent: coordinator("Wide", steps) });
    scene.say("Do the wide job.");

    await scene.card(/8\/8 \(100%\)/);
    await scene.hears(/Final answer/);
    await scene.settled();
    assert.deepEqual([scene.said(), agentCalls(scene), scene.requests.length], [["Under way.", "Final answer."], 5, 5 + 8]);
    const last = scene.workerTurns.at(-1);
    assert.match(last.prompt, /Do the wide job[^]*result of b[^]*result of g/);
    assert.doesNotMatch(JSON.stringify(last.body.messages), /result of a/);
    assert.deepEqual(last.tools, scene.workerTurns[0].tools);
  });

  test("with dispatch set to agent, the agent spawns each step", async () => {
    const scene = on.scene({ chat: STEPWISE[0], agent: coordinator("Stepwise", { a: [], b: ["a"] }) });
    scene.say("Do both.");

    await scene.hears(/Final answer/);
    assert.deepEqual(scene.workerTurns.map(({ task }) => task.split(" ", 2).join(" ")), ["Do a", "Do b"]);
  });

  test("a failed step is retried with no turn, and the agent is called when its attempts are spent", async () => {
    const scene = on.scene({
      async *agent(turn) {
        return turn.byPerson ? yield* coordinator("Doomed", CHAIN)(turn) : "Step b cannot be done.";
      },
      worker: reports((turn) => (itemOf(turn) === "b" ? "failed" : "done")),
    });
    scene.say("Do all three.");

    await scene.hears(/cannot be done/);
    assert.deepEqual([scene.workerTurns.map(itemOf), scene.turns.length], [[..."abbb"], 2]);
    assert.match(scene.turns[1].prompt, /no retry is left/);
  });

  test("a worker's question goes to the agent, and the worker that it spawns with the answer is seen and can be stopped", async () => {
    const scene = on.scene({
      agent: coordinator("Asked", CHAIN),
      worker: (turn) => (turn === scene.workerTurns[0] ? reports("needs_input") : hangsAt("b"))(turn),
    });
    scene.say("Do all three.");
    await scene.card(/Step a · reported done[^]*Step b\s+Searching/);
    assert.match(scene.turns[1].prompt, /Its worker needs input/);

    const stopped = on.scene({ agent: coordinator("Asked and stopped", { a: [] }), worker: (turn) => reports("needs_input", () => turn !== stopped.workerTurns[0] && new Promise(() => {}))(turn) });
    stopped.say("Do it.");
    await stopped.until(() => stopped.workerTurns[1] && stopped.requests.at(-1).step === 1);
    for (const each of [scene, stopped]) each.say("/plan cancel");
    await stopped.until(() => stopped.requests.findLast(({ subagent }) => subagent).aborted);
  });

  test("/stop in the plan's chat stops a worker that planrail started", async () => {
    const scene = on.scene({ agent: coordinator("Halted in its chat", CHAIN), worker: hangsAt("b") });
    scene.say("Do all three.");
    await scene.card(/Step b\s+Searching/);
    scene.say("/stop");

    await scene.card(/Stopped/);
    await scene.until(() => scene.requests.at(-1).aborted);
    await scene.settled();
    assert.deepEqual([scene.workerTurns.map(itemOf), scene.turns.length], [["a", "b"], 1]);
  });

  test("Pause holds the next step, and Resume starts it with no turn", async () => {
    const paused = Promise.withResolvers();
    const scene = on.scene({ agent: coordinator("Held between steps", CHAIN), worker: reports("done", (turn) => itemOf(turn) === "b" && paused.promise) });
    scene.say("Do all three.");
    on.telegram.press(await scene.card(/Step b\s+Searching/), "Pause");
    await scene.card(/Paused/);
    paused.resolve();
    const card = await scene.card(/2\/3/);
    await scene.settled();
    assert.deepEqual(scene.workerTurns.map(itemOf), ["a", "b"]);

    on.telegram.press(card, "Resume");
    await scene.hears(/Final answer/);
    assert.equal(agentCalls(scene), 5);
  });

  test("a solo plan has a card, no worker, and two calls more than the work alone", async () => {
    const work = (id) => call("exec", { command: `echo ${id}` });
    const tick = (id) => call("plan_write", { title: "Solo", merge: true, items: [{ id, status: "completed" }] });
    const scene = on.scene({
      async *agent() {
        assert.match(yield call("plan_write", { title: "Solo", solo: true, items: itemsOf(CHAIN) }), /only the title.*same step/);
        assert.match(yield calls(call("plan_write", { title: "Solo" }), work("a")), /Do the ready items yourself/);
        yield calls(tick("a"), work("b"));
        assert.match(yield calls(tick("b"), work("c")), /^c$/m);
        yield tick("c");
        return "All three are done.";
      },
    });
    scene.say("Do three small things.");

    await scene.card(/3\/3 \(100%\)/);
    await scene.hears(/All three/);
    await scene.settled();
    assert.equal(scene.requests.length, 6);
  });

  test("/plan again runs the same steps, briefs and checks on a new card", async () => {
    const items = [{ id: "a", content: "Step a", agentTask: "Count the sheep", check: "true" }];
    const scene = on.scene({
      async *agent(turn) {
        return yield* obey(turn, turn.byPerson ? yield* writePlan({ title: "Weekly count", items }) : turn.prompt);
      },
      async *worker(turn) {
        yield call("exec", { command: "true" });
        return yield* reports("done")(turn);
      },
    });
    scene.say("Count them.");
    await scene.hears(/Final answer/);
    await scene.settled();
    scene.say("/plan again weekly count");

    await scene.until(() => scene.said().filter((text) => /Final answer/.test(text)).length === 2);
    await scene.until(() => scene.cards().filter((card) => /check passed/.test(card.visible)).length === 2);
    assert.match(scene.workerTurns[1].prompt, /Count the sheep/);
  });
};

/** It kills every worker that a plugin has started for the agent, in any chat. */
export const stopInMainChat = (on) =>
  test("/stop in another chat costs the plan neither its life nor an attempt", async () => {
    const scene = on.scene({ agent: coordinator("Stopped elsewhere", CHAIN), worker: hangsAt("b") });
    scene.say("Do all three.");
    await scene.card(/Step b\s+Searching/);
    on.telegram.dm("/stop", { chat: USER });

    const card = await scene.card(/3\/3 \(100%\)/);
    await scene.hears(/Final answer/);
    assert.deepEqual([scene.workerTurns.map(itemOf), agentCalls(scene)], [[..."abbc"], 5]);
    assert.doesNotMatch(card.visible, /attempt|restart/i);
  });
