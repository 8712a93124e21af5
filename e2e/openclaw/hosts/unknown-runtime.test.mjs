import assert from "node:assert/strict";
import { test } from "node:test";
import { call } from "../../rigs/openclaw/index.mjs";
import { stageOn } from "../runtime-stage.mjs";
import { itemsOf, spawn, writePlan } from "../stage.mjs";

const on = stageOn("other-cli");

test("on a runtime that planrail does not know, a plan has its card, and no call is blocked", async () => {
  const answers = [];
  const scene = on.scene({
    async *agent(turn) {
      if (!turn.byPerson) return "NO_REPLY";
      const saved = yield* writePlan({ title: "Unknown", items: itemsOf({ a: [], b: ["a"] }) });
      answers.push(saved, yield call("get_goal"), yield spawn(turn, "b"));
      yield call("plan_write", { title: "Unknown", merge: true, items: [{ id: "a", status: "completed" }] });
      return "Under way.";
    },
  });
  scene.say("Run both steps.");

  await scene.card(/● Step a/);
  assert.match(scene.turns[0].user, /plan_available/);
  assert.match(answers[0], /Do the ready items yourself/);
  assert.doesNotMatch(answers[1], /was not run|No such tool/);
  // Only the gateway answers in JSON, so a spawn out of order has reached it.
  assert.match(answers[2], /^\{\s+"status"/);
});
