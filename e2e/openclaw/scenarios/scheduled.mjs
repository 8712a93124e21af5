// Plans that a scheduled job makes.
import assert from "node:assert/strict";
import { test } from "node:test";
import { call } from "../../rigs/openclaw/index.mjs";
import { itemOf, itemsOf, obey, reports, writePlan } from "../stage.mjs";

const isJob = (turn) => turn.prompt.includes("[cron:");

/** The person's turn: it adds a job that delivers to this chat, and runs in a moment. */
async function* schedule(turn, sessionTarget) {
  const at = new Date(Date.now() + 5000).toISOString();
  const job = { name: `weekly ${turn.tag}`, schedule: { kind: "at", at }, sessionTarget, payload: { kind: "agentTurn", message: `Run the weekly steps ${turn.tag}` } };
  yield call("automations", { action: "add", job });
  return "Scheduled.";
}

const job = (target, plan, play = obey) =>
  async function* (turn) {
    if (turn === turn.scene.turns[0]) return yield* schedule(turn, target);
    return yield* isJob(turn) ? play(turn, yield call("plan_write", plan)) : obey(turn);
  };

export default (on) => {
  for (const target of ["isolated", "current"]) {
    test(`a job that is ${target} runs its plan past a failing step, and delivers once`, async () => {
      const failsOnce = (turn) => (turn === scene.workerTurns[1] ? "failed" : "done");
      const scene = on.scene({ agent: job(target, { title: "Weekly", items: itemsOf({ a: [], b: ["a"], c: ["b"] }) }), worker: reports(failsOnce) });
      scene.say("Do it every Monday.");

      await scene.card(/3\/3 \(100%\)[^]*Step a · reported done/);
      await scene.hears(/Final answer/);
      assert.deepEqual([scene.workerTurns.map(itemOf), scene.said().sort(), scene.turns.length], [[..."abbc"], ["Final answer.", "Scheduled."], 2]);
    });
  }

  test("a job that ends without waiting still has its plan finished, and the result posted", async () => {
    const impatient = (turn, text) => obey(turn, text.replace("wait: true", ""));
    const scene = on.scene({ agent: job("isolated", { title: "Left alone", items: itemsOf({ a: [], b: ["a"] }) }, impatient) });
    scene.say("Do it every Monday.");

    await scene.hears(/Left alone[^]*result of b/);
    assert.equal(scene.said().length, 2, scene.said().join("\n--\n"));
  });

  for (const how of ["a press", "an answer"]) {
    test(`a job's plan that needs approval asks in its chat, and goes on with ${how}`, async () => {
      const items = [{ id: "a", content: "Step a" }, { id: "b", content: "Step b", blockedBy: ["a"], approval: true }];
      const scene = on.scene({
        async *agent(turn) {
          if (!turn.prompt.includes("its id in approved")) return yield* job("isolated", { title: "Weekly mail", items })(turn);
          return yield* obey(turn, yield call("plan_write", { title: "Weekly mail", approved: ["b"] }));
        },
      });
      scene.say("Do it every Monday.");
      await scene.hears(/approv/i);
      await scene.until(() => scene.holds("Weekly mail"));
      if (how === "a press") on.telegram.press(await scene.card(/approv/i), "Approve");
      else scene.say("Yes, send it.");

      await scene.card(/2\/2 \(100%\)/);
      await scene.hears(/Final answer/);
      assert.deepEqual([scene.workerTurns.map(itemOf), scene.cards().length], [["a", "b"], 1]);
    });
  }

  test("a job repeats a plan of its chat by title", async () => {
    const items = [{ id: "a", content: "Step a", agentTask: "Count the sheep" }];
    const scene = on.scene({
      async *agent(turn) {
        if (isJob(turn)) return yield* obey(turn, yield call("plan_write", { title: "Sheep", from: "Sheep" }), { result: "Counted again." });
        if (turn.prompt.includes("every Monday")) return yield* schedule(turn, "isolated");
        return yield* obey(turn, turn.byPerson ? yield* writePlan({ title: "Sheep", items }) : turn.prompt);
      },
    });
    scene.say("Count them.");
    await scene.hears(/Final answer/);
    scene.say("Do that every Monday.");

    await scene.hears(/Counted again/);
    assert.match(scene.workerTurns[1].prompt, /Count the sheep/);
  });
};
