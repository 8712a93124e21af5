// Four more agents behind the proxy.
import assert from "node:assert/strict";
import { test } from "node:test";
import scenarios from "../../rigs/acp/scenarios.mjs";
import { essence, plansThroughTools, planUpdates, proxied, reloadsAlike } from "../proxied.mjs";

for (const agent of ["claude", "opencode"]) {
  test(`${agent} plans through --with-tools`, (t) => plansThroughTools(t, agent, scenarios[agent].tools));

  test(`${agent}'s own list is the same live, replayed and reloaded`, async (t) => {
    const proxy = proxied(t);
    async function run(session) {
      await session.prompt("Add a parser.");
      await session.client.close();
      const live = await proxy.plans();
      assert.deepEqual(live.map((plan) => plan.items.map((item) => item.state)), [["completed", "in_progress", "ready"]]);
      assert.deepEqual(essence((await proxy.json("replay", proxy.transcript)).plans), essence(live));
      await reloadsAlike(proxy, session, live);
    }
    await proxy.play(agent, { ...scenarios[agent].plain, run });
  });
}

for (const agent of ["codex", "gemini"]) {
  test(`${agent} plans through --with-tools`, async (t) => {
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
    await proxy.play(agent, { ...scenarios[agent].tools, run });
  });
}
