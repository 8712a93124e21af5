// Buttons, `/plan` and the board.
import assert from "node:assert/strict";
import { spawn as spawnProcess } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { PLANRAIL, call } from "../../rigs/openclaw/index.mjs";
import { GROUP_OF, coordinator, itemOf, obey, reports, spawn, writePlan, itemsOf } from "../stage.mjs";

const STRANGER = 2002;
const never = () => new Promise(() => {});

export default (on) => {
  const press = async (scene, label, options) => {
    const hasButton = (card) => card.markup?.inline_keyboard.flat().some(({ text }) => text.includes(label));
    on.telegram.press(await scene.until(() => scene.cards().find(hasButton)), label, options);
  };

  test("nothing runs before Start; Pause holds the next step, Resume lets it go, and Retry runs a failed one", async () => {
    let early;
    const scene = on.scene({
      chat: GROUP_OF.approving,
      async *agent(turn) {
        if (turn.byPerson) {
          yield* writePlan({ title: "Steered", items: itemsOf({ a: [], b: ["a"] }) });
          early = yield spawn(turn, "a");
          return "Here is the plan.";
        }
        return yield* obey(turn, turn.prompt, { result: /b "Step b" failed/.test(turn.prompt) ? "It failed." : "Final answer." });
      },
      worker: reports(
        (turn) => (turn === scene.workerTurns[1] ? "failed" : "done"),
        (turn) => itemOf(turn) === "a" && scene.card(/Paused/),
      ),
    });
    scene.say("Run both steps.");
    await scene.hears(/Here is the plan/);
    assert.match(early, /waits for the person to press Start/);

    await press(scene, "Cancel", { from: STRANGER });
    await press(scene, "Start");
    await scene.until(() => scene.workerTurns.length);
    await press(scene, "Pause");
    await scene.card(/1\/2[^]*Paused/);
    await scene.until(() => /is paused/.test(scene.turns.at(-1).prompt));
    await scene.settled();
    assert.equal(scene.workerTurns.length, 1);

    await press(scene, "Resume");
    await scene.hears(/It failed/);
    await press(scene, "Retry");
    await scene.card(/2\/2/);
    await scene.hears(/Final answer/);
    assert.equal(scene.cards().length, 1);
  });

  test("/plan brings the card down, a stranger is refused, and Cancel stops the worker", async () => {
    const scene = on.scene({ agent: coordinator("Cancelled", { a: [], b: ["a"] }), worker: reports("done", never) });
    scene.say("Run both steps.");
    const first = await scene.card(/Step a\s+Searching/);
    await scene.hears(/Under way/);

    scene.say("/plan cancel", { from: STRANGER });
    await scene.hears(/Only the person who asked/);
    scene.say("/plan");
    await scene.until(() => first.deleted && scene.cards().length === 1);
    await press(scene, "Cancel");

    await scene.card(/Stopped at your request/);
    await scene.until(() => scene.requests.find(({ subagent, step }) => subagent && step === 1).aborted);
    await scene.settled();
    assert.equal(scene.said().length, 2, scene.said().join("\n"));
  });

  test("a typed command works at once in mid-turn", async () => {
    let refusal;
    const scene = on.scene({
      async *agent(turn) {
        yield* writePlan({ title: "Typed", items: itemsOf({ a: [] }) });
        scene.say("/plan pause");
        await scene.hears(/Paused: Typed/);
        refusal = yield spawn(turn, "a");
        return "It is paused.";
      },
    });
    scene.say("Run the step.");

    assert.match(await scene.until(() => refusal), /is paused/);
  });

  test("a failed item is skipped from the board, and the plan goes on", async (t) => {
    const scene = on.scene({
      async *agent(turn) {
        if (!/Decision needed/.test(turn.prompt)) return yield* coordinator("From the board", { a: [], b: ["a"] })(turn);
        yield call("message", { action: "send", message: "Step a failed, so step b cannot run." });
      },
      worker: reports((turn) => (itemOf(turn) === "a" ? "failed" : "done")),
    });
    scene.say("Run both steps.");
    await scene.card(/Needs a decision/);
    await scene.hears(/cannot run/);

    const board = spawnProcess(PLANRAIL, ["board", "--no-open", "--port", "0"], { env: on.gateway.env });
    t.after(() => board.kill());
    const [line] = await once(createInterface({ input: board.stdout }), "line");
    const { id } = JSON.parse(await on.gateway.planrail("show", "From the board", "--json"));
    await skipOnBoard(new URL(line), id);

    await scene.hears(/Final answer/);
    assert.match((await scene.card(/1\/1/)).visible, /Skipped/);
  });
};

/** Submits the Skip button of step a, as a browser would. */
async function skipOnBoard(url, plan) {
  const cookie = (await fetch(url, { redirect: "manual" })).headers.get("set-cookie").split(";")[0];
  const headers = { cookie, origin: url.origin };
  const page = await (await fetch(`${url.origin}/plans/${plan}?step=a`, { headers })).text();
  const body = new URLSearchParams({ press: page.match(/data-verb="skip" value="(.*?)"/)[1] });
  const response = await fetch(`${url.origin}/plans/${plan}/press`, { method: "POST", headers, body, redirect: "manual" });
  assert.ok(response.status < 400, await response.text());
}
