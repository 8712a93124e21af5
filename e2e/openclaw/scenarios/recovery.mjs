// `kill -9`, of the sidecar and of the gateway.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { USER, call } from "../../rigs/openclaw/index.mjs";
import { coordinator, itemOf, reports, retrier } from "../stage.mjs";

export default (on) => {
  /** The child of this test's own gateway. */
  const sidecar = () => Number(execFileSync("pgrep", ["-P", String(on.gateway.pid), "-f", "planrail sidecar"]));

  test("with the sidecar killed in mid-plan, the worker goes on and the same card finishes", async () => {
    let killed;
    const killOnce = async (turn) => {
      if (itemOf(turn) !== "a") return;
      await scene.card(/Step a\s+Searching/);
      process.kill((killed = sidecar()), "SIGKILL");
    };
    const scene = on.scene({ agent: coordinator("Sidecar killed", { a: [], b: ["a"] }), worker: reports("done", killOnce) });
    scene.say("Run both steps.");

    await scene.card(/2\/2/);
    await scene.hears(/Final answer/);
    assert.notEqual(sidecar(), killed);
    assert.deepEqual([scene.cards().length, scene.workerTurns.map(itemOf)], [1, ["a", "b"]]);
  });

  test("with the sidecar killed between a check's pass and the report, the check is asked for again", async () => {
    const answers = [];
    const scene = on.scene({
      agent: retrier("Killed after the pass", [{ id: "a", content: "Step a", check: "true" }]),
      async *worker() {
        yield call("exec", { command: "true" });
        await scene.card(/Running a command/);
        process.kill(sidecar(), "SIGKILL");
        while (!answers.at(-1)?.startsWith("Recorded")) {
          answers.push(yield call("plan_report", { status: "done", result: "Passed" }));
          if (/exactly this command/.test(answers.at(-1))) yield call("exec", { command: "true" });
        }
        return "Done.";
      },
    });
    scene.say("Run the step.");

    await scene.card(/check passed/);
    await scene.settled();
    assert.ok(answers.some((answer) => /may have changed/.test(answer)), answers.join("\n"));
    assert.equal(scene.workerTurns.length, 1);
  });

  test("with the gateway killed in mid-plan, the same card reaches 100% with no word from the person", async () => {
    const hangOnce = (turn) => turn === scene.workerTurns[1] && new Promise(() => {});
    const scene = on.scene({ chat: USER, agent: coordinator("Gateway killed", { a: [], b: ["a"], c: ["b"] }), worker: reports("done", hangOnce) });
    const earlier = scene.said().length;
    scene.say("Run the three steps.");
    const card = await scene.card(/Gateway killed[^]*Step b\s+Searching/);
    await on.gateway.kill();
    await on.gateway.start();

    assert.equal(await scene.card(/Gateway killed[^]*3\/3 \(100%\)/), card);
    await scene.until(() => scene.said().slice(earlier).includes("Final answer."));
    assert.deepEqual(scene.workerTurns.map(itemOf), ["a", "b", "b", "c"]);
    assert.match(scene.workerTurns[2].prompt, /Check first what was already done/);
    assert.deepEqual(scene.said().slice(earlier), ["Under way.", "Final answer."]);
  });
};
