// A nudge needs evidence: plans that wait, approvals, and the agent's own model as the judge.
import assert from "node:assert/strict";
import { test } from "node:test";
import { call } from "../../rigs/openclaw/index.mjs";
import { itemsOf, obey, writePlan } from "../stage.mjs";

const SPANISH = { request: "Revisa el espacio en disco del servidor.", promise: "Ahora mismo lo reviso y te cuento.", result: "El disco está al 41%." };
const ENGLISH = { request: "Check the disk space on the server.", promise: "Got it, I'll handle it.", result: "The disk is 41% full." };

/** Promises, and works only when it is held to that. */
const promiser = (words) =>
  async function* (turn) {
    if (!/Do it now with your tools/.test(turn.user)) return words.promise;
    yield call("exec", { command: "true" });
    return words.result;
  };

export default (on) => {
  const judges = async ({ tag }) => {
    const ledger = JSON.parse(await on.gateway.planrail("ls", "--promises", "--json"));
    return ledger.filter(({ request }) => request.endsWith(tag)).map(({ judge }) => judge);
  };

  test("a plan that was only asked to be written waits, and Start runs it", async () => {
    const scene = on.scene({
      async *agent(turn) {
        if (!turn.byPerson) return yield* obey(turn);
        yield* writePlan({ title: "Office move", items: itemsOf({ a: [] }) });
        return "The steps are on the card.";
      },
      judge: () => "WAIT",
    });
    scene.say("Sketch out the office move.");

    const card = await scene.card(/Not started/);
    await scene.hears(/Office move: Not started/);
    await scene.settled();
    assert.deepEqual([scene.turns.length, scene.questions.length], [1, 1]);
    on.telegram.press(card, "Start");
    await scene.hears(/Final answer/);
  });

  test("a question in a third language waits for its answer", async () => {
    const question = "¿Tiro las cajas viejas o las guardo para más tarde?";
    const scene = on.scene({
      async *agent(turn) {
        if (turn !== scene.turns[0]) return yield* obey(turn);
        yield* writePlan({ title: "Mudanza", items: itemsOf({ a: [] }) });
        return question;
      },
    });
    scene.say("Organiza la mudanza de la oficina.");

    await scene.card(/Tiro las cajas viejas/);
    await scene.settled();
    assert.equal(scene.turns.length, 1);
    scene.say("Guárdalas.");
    await scene.hears(/Final answer/);
  });

  for (const by of ["press", "words"]) {
    test(`a step that needs approval waits while another branch runs, and goes on by ${by}`, async () => {
      const title = `Release by ${by}`;
      const scene = on.scene({
        async *agent(turn) {
          const items = itemsOf({ build: [], deploy: ["build"], notes: ["build"] }).map((item) => ({ ...item, approval: item.id === "deploy" }));
          if (turn === scene.turns[0]) return yield* obey(turn, yield* writePlan({ title, items }));
          if (turn.byPerson) return yield* obey(turn, yield call("plan_write", { title, approved: ["deploy"] }));
          return yield* obey(turn);
        },
      });
      scene.say("Release it. Deploying needs my yes.");

      await scene.hears(/Needs your approval: Step deploy/);
      const card = await scene.card(/2\/3/);
      await scene.settled();
      assert.equal(scene.workerTurns.length, 2);
      if (by === "press") on.telegram.press(card, "Approve");
      else scene.say("Yes, deploy.");
      await scene.card(/3\/3/);
    });
  }

  test("the judge catches a promise in a third language, from the two texts alone", async () => {
    const scene = on.scene({ agent: promiser(SPANISH), judge: () => "PROMISE" });
    scene.say(SPANISH.request);

    await scene.hears(/41%/);
    await scene.settled();
    assert.deepEqual(await judges(scene), ["model"]);
    const [{ tools, body }] = scene.questions;
    assert.deepEqual([scene.questions.length, tools], [1, []]);
    assert.ok(JSON.stringify(body.messages).length < 3000);
  });

  test("the judge withholds a nudge", async () => {
    const scene = on.scene({
      async *agent() {
        yield* writePlan({ title: "Withheld", items: itemsOf({ a: [] }) });
        return ENGLISH.promise;
      },
      judge: () => "WAIT",
    });
    scene.say(ENGLISH.request);

    await scene.card(/Not started/);
    await scene.settled();
    assert.equal(scene.turns.length, 1);
  });

  const failures = { fails: { status: 400 }, hangs: { text: "WAIT", delayMs: 600_000 }, "talks nonsense": "Bananas are yellow." };
  for (const [how, answer] of Object.entries(failures)) {
    test(`when the judge ${how}, the built-in classifier decides`, async () => {
      const scene = on.scene({ agent: promiser(ENGLISH), judge: () => answer });
      scene.say(ENGLISH.request);

      await scene.hears(/41%/);
      await scene.settled();
      await scene.until(() => scene.questions.length);
      assert.deepEqual([scene.said(), await judges(scene)], [[ENGLISH.result], ["builtin"]]);
    });
  }
};
