// Three more agents behind the proxy.
import assert from "node:assert/strict";
import { test } from "node:test";
import scenarios from "../../rigs/acp/scenarios.mjs";
import { essence, plansAlone, plansThroughTools, proxied, reloadsAlike } from "../proxied.mjs";

for (const agent of ["claude", "opencode"]) {
  test(`${agent} plans through --with-tools`, (t) => plansThroughTools(t, agent, scenarios[agent].tools));

  test(`${agent}'s own list is the same live, replayed and reloaded`, async (t) => {
    const proxy = proxied(t);
    async function run(session) {
      await session.prompt("Add a parser.");
      await session.client.close();
      const live = await proxy.plans();
      assert.deepEqual(live.map((plan) => plan.items.map((item) => item.status)), [["completed", "in_progress", "pending"]]);
      assert.deepEqual(essence((await proxy.json("replay", proxy.transcript)).plans), essence(live));
      await reloadsAlike(proxy, session, live);
    }
    await proxy.play(agent, { ...scenarios[agent].plain, run });
  });
}

test("gemini plans through --with-tools", (t) => plansAlone(t, "gemini", scenarios.gemini.tools));
