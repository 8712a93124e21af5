// The shortest proof that an install works: a request in a chat gets one card, which is edited to its end.
import assert from "node:assert/strict";
import { call } from "./model.mjs";

const plan = (...statuses) =>
  call("plan_write", {
    title: "First card",
    items: ["Look around", "Write it up"].map((content, index) => ({ content, status: statuses[index] })),
  });

export async function assertLiveCard({ model, telegram }) {
  const firstShown = telegram.waitFor(/First card[^]*0\/2/);
  model.script = async ({ step }) => {
    // The confirmation gate turns the first write back.
    if (step < 2) return plan("in_progress", "pending");
    await firstShown;
    return step === 2 ? plan("completed", "completed") : "Both steps are done.";
  };
  telegram.dm("Look around, then write it up.");
  const card = await firstShown;
  assert.equal(await telegram.waitFor(/First card[^]*2\/2/), card);
  await telegram.waitFor(/Both steps are done/);
}
