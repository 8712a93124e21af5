// Rejecting a result in mid-chain, and changing an item while it runs.
import assert from "node:assert/strict";
import { test } from "node:test";
import { call } from "../../rigs/openclaw/index.mjs";
import { coordinator, itemOf, obey, reports } from "../stage.mjs";

export default (on) => {
  test("a rejection in mid-chain stops what runs on it, and what was completed on it waits for Keep", async () => {
    const hangOnce = (turn) => turn === scene.workerTurns[2] && new Promise(() => {});
    const plan = coordinator("Rejected", { a: [], b: ["a"], c: ["b"] });
    const scene = on.scene({
      agent: (turn) => (/Decide for each now/.test(turn.prompt) ? obey(turn, "") : plan(turn)),
      worker: reports("done", hangOnce),
    });
    scene.say("Run the three steps.");
    await scene.card(/Step c\s+Searching/);
    scene.say("/plan redo a 25,50 is not 2550");

    const card = await scene.card(/redo or keep/);
    assert.deepEqual(scene.workerTurns.map(itemOf), ["a", "b", "c", "a"]);
    assert.match(scene.workerTurns[3].prompt, /25,50 is not 2550.*result of a/);
    assert.match(card.visible, /Step b · out of date/);
    on.telegram.press(card, "Keep");
    await scene.card(/3\/3 \(100%\)/);
    assert.deepEqual(scene.workerTurns.map(itemOf), ["a", "b", "c", "a", "c"]);
  });

  test("an edit to a running item reaches its worker", async () => {
    const edited = Promise.withResolvers();
    const plan = coordinator("Euros", { a: [] });
    let told, written;
    const scene = on.scene({
      async *agent(turn) {
        if (!turn.byPerson || turn === scene.turns[0]) return yield* plan(turn);
        written = yield call("plan_write", { title: "Euros", merge: true, items: [{ id: "a", content: "Step a, in euros" }] });
        edited.resolve();
        return "It will be in euros.";
      },
      async *worker() {
        await edited.promise;
        told = yield call("write", { path: "prices.txt", content: "dollars" });
        yield call("plan_report", { status: "done", result: "In euros" });
        return "Done.";
      },
    });
    scene.say("Run the step.");
    await scene.until(() => scene.workerTurns.length && scene.said().length);
    scene.say("In euros, please.");

    await scene.card(/● Step a, in euros/);
    assert.match(written, /its worker is told/);
    assert.match(told, /has just been changed[^]*in euros/);
    assert.equal(scene.workerTurns.length, 1);
  });

  test("a worker that ends half way is shown as assumed, and one that hits a limit has failed", async () => {
    const scene = on.scene({
      agent: coordinator("Half way", { a: [], b: [] }),
      async *worker(turn) {
        yield call("ls", { path: "." });
        return itemOf(turn) === "a" ? "90 of 250 done, carrying on" : { text: "Kontingent aufgebraucht.", usage: { input: 0, output: 0 } };
      },
    });
    scene.say("Run both steps.");

    await scene.card(/50%, 1 assumed[^]*Step a · assumed done[^]*✗ Step b/);
  });
};
