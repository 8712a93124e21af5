// A real agent behind the proxy, and the checks that hold for every agent.
import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { record } from "../rigs/acp/record.mjs";
import { until } from "../rigs/openclaw/util.mjs";
import { binary, freshHome, outline } from "./home.mjs";

export function proxied(t, ...flags) {
  const home = freshHome(t);
  const transcript = join(home.folder, "proxy.jsonl");
  const wrap = ["env", `PLANRAIL_HOME=${home.env.PLANRAIL_HOME}`, binary, "acp", "--proxy", ...flags, "--record", transcript, "--"];
  return {
    ...home,
    transcript,
    recorded: () => readFileSync(transcript, "utf8").trimEnd().split("\n").map((line) => JSON.parse(line)),
    /** Waits until the store's one plan has these lines in its outline. */
    shows: (...lines) =>
      until(async () => {
        const [plan] = await home.plans();
        return plan && lines.every((line) => outline(plan).includes(line)) && plan;
      }, { what: lines.join(", "), everyMs: 100 }),
    async play(agent, scenario) {
      const { log, noise } = await record(agent, scenario, { wrap });
      assert.deepEqual(noise, []);
      return log;
    },
  };
}

/** What must be equal in a live, a reloaded and a replayed session. A step in progress is paused once its agent has ended. */
export function essence(plans) {
  const attended = (item) => (item.state === "paused" && item.status === "in_progress" ? { ...item, state: item.status } : item);
  return plans.map(({ id, title, items, unassigned }) => (
    { id, title, items: items.map((it) => [it.content, it.status]), outline: outline({ items: items.map(attended), unassigned }) }));
}

export const planUpdates = (log) => log.map(({ msg }) => msg.params?.update).filter((it) => it?.sessionUpdate === "plan");

/** An agent with no todo tool plans through `--with-tools`, is restarted, and goes on with the same plan. */
export async function plansThroughTools(t, agent, scenario) {
  const proxy = proxied(t, "--with-tools");
  const halfDone = [
    "design completed",
    "api completed <design agent_api:completed",
    "ui in_progress <design agent_ui:failed !",
    "ship blocked <api <ui",
  ];
  let id;
  async function run(session) {
    await session.prompt("Add CSV export.");
    ({ id } = await proxy.shows(...halfDone));
    const live = await proxy.plans();
    assert.deepEqual(live.map(outline), [halfDone]);
    assert.deepEqual(essence((await proxy.json("replay", proxy.transcript)).plans), essence(live));

    const updates = planUpdates(session.client.log);
    assert.deepEqual(updates.map((it) => it._meta), ["plan_1", "plan_2"].map((planToolCallId) => (
      { qwenTodoPlan: { id }, qwenTranscript: { planToolCallId } })));
    assert.deepEqual(updates[1].entries.at(-1), {
      content: "Test and release", priority: "medium", status: "pending", _meta: { qwenTodo: { id: "ship", blockedBy: ["api", "ui"] } },
    });
    const editorsView = join(proxy.folder, "editor.jsonl");
    writeFileSync(editorsView, session.client.log.map((line) => JSON.stringify(line)).join("\n"));
    assert.deepEqual(essence((await proxy.json("replay", editorsView)).plans), essence(live));

    await session.reload();
    await session.update((update) => update._meta?.qwenTranscript?.planToolCallId === "plan_2");
    assert.deepEqual(planUpdates(session.client.log), updates);
    await session.prompt("Finish it by hand.");
  }
  await proxy.play(agent, { ...scenario, run });

  const plans = await proxy.plans();
  assert.deepEqual(plans.map((plan) => [plan.id, plan.revision, plan.standing]), [[id, 3, "completed"]]);
  assert.deepEqual(outline(plans[0]), [
    "design completed",
    "api completed <design agent_api:completed",
    "ui completed <design agent_ui:failed !",
    "ship completed <api <ui",
  ]);
  assert.deepEqual(essence((await proxy.json("replay", proxy.transcript)).plans), essence(plans));
}

/** Loads the session twice: into the store that saw it live, and into an empty one. */
export async function reloadsAlike(proxy, session, live) {
  const closed = async () => {
    await session.client.close();
    return proxy.plans();
  };
  await session.reload();
  const again = await closed();
  assert.deepEqual(essence(again), essence(live));
  rmSync(proxy.env.PLANRAIL_HOME, { recursive: true });
  await session.reload();
  assert.deepEqual(essence(await closed()), essence(live));
  return again;
}

/** The same for an agent that does the work itself. */
export async function plansAlone(t, agent, scenario) {
  const proxy = proxied(t, "--with-tools");
  const replayed = async () => essence((await proxy.json("replay", proxy.transcript)).plans);
  async function run(session) {
    await session.prompt("Add CSV export.");
    const live = await proxy.shows("api completed <design", "ui in_progress <design", "ship blocked <api <ui");
    await session.update((update) => update._meta?.qwenTranscript?.planToolCallId.endsWith("plan_2"));
    assert.deepEqual(planUpdates(session.client.log).map((it) => it._meta.qwenTodoPlan.id), [live.id, live.id]);
    assert.deepEqual(await replayed(), essence([live]));

    await session.reload();
    await session.update((update) => update.entries?.[2].status === "in_progress");
    await session.client.close();
    assert.deepEqual(essence(await proxy.plans()), essence([live]));
    assert.deepEqual(await replayed(), essence([live]));
  }
  await proxy.play(agent, { ...scenario, run });
}
