// Real Qwen Code behind `planrail acp --proxy`.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { test } from "node:test";
import scenarios, { look } from "../rigs/acp/scenarios.mjs";
import { outline } from "./home.mjs";
import { essence, plansThroughTools, proxied, reloadsAlike } from "./proxied.mjs";

/** The scenario, in which each subagent named in `answers` gives its answer only once `after` has resolved. */
function holding(scenario, answers, after) {
  const held = Object.entries(answers).map(([prompt, text], n) => [prompt, [look(`glob_${n}`), { text, after }]]);
  return { ...scenario, script: { ...scenario.script, ...Object.fromEntries(held) } };
}

test("a diamond with parallel subagents is the same live, replayed and reloaded", async (t) => {
  const proxy = proxied(t);
  const answers = { "Implement GET /export.": "The endpoint returns CSV.", "Add a button to the toolbar.": "The button is in place." };
  const release = Promise.withResolvers();
  async function run(session) {
    const turn = session.prompt("Add CSV export.");
    await proxy.shows("api running <design agent_api:running", "ui running <design agent_ui:running", "ship blocked <api <ui");
    release.resolve();
    await turn;
    const live = await proxy.shows("ship completed <api <ui");
    assert.deepEqual(outline(live), [
      "design completed",
      "api completed <design agent_api:completed",
      "ui completed <design agent_ui:completed",
      "ship completed <api <ui",
    ]);
    const [endpoint] = live.items[1].executions;
    assert.deepEqual([endpoint.label, endpoint.result, endpoint.toolCount], ["Export endpoint", "The endpoint returns CSV.", 1]);
    assert.deepEqual([live.title, live.source], ["Add CSV export.", "qwen-code"]);
    assert.match(await proxy.run("show", "--format", "mermaid"), /Build the export endpoint[^]*-->/);

    assert.equal(statSync(proxy.transcript).mode & 0o777, 0o600);
    assert.deepEqual(await proxy.json("replay", proxy.transcript), { plans: [live], active: false });
    assert.deepEqual(await reloadsAlike(proxy, session, [live]), [live]);
  }
  await proxy.play("qwen", { ...holding(scenarios.qwen.diamond, answers, () => release.promise), run });
});

test("snapshots show what a nested subagent does, and never reach the editor", async (t) => {
  const proxy = proxied(t);
  const release = Promise.withResolvers();
  async function run(session) {
    const turn = session.prompt("Produce the sales report.");
    // The stream has none of the inner subagent's steps.
    let inner;
    while (!inner?.toolCount) {
      [inner] = (await proxy.shows("fetch running agent_outer:running(agent_inner:running)")).items[0].executions[0].children;
    }
    release.resolve();
    await turn;
  }
  const nested = holding(scenarios.qwen.nested, { "Look through the archive.": "One file." }, () => release.promise);
  const log = await proxy.play("qwen", { ...nested, run });

  const plans = await proxy.plans();
  assert.deepEqual(plans.map(outline), [
    ["fetch completed agent_outer:completed(agent_inner:completed)", "clean ready <fetch", "report blocked <clean"],
  ]);
  assert.deepEqual(essence((await proxy.json("replay", proxy.transcript)).plans), essence(plans));

  const isOwn = ({ msg }) => String(msg.id).startsWith("planrail-");
  const turn = (lines) => lines.slice(0, lines.findIndex(({ msg }) => msg.result?.stopReason) + 1);
  const kinds = (lines, side) => turn(lines).filter(({ from }) => from === side).map(({ msg }) => [msg.id, msg.method]);
  assert.ok(proxy.recorded().some((line) => isOwn(line) && line.msg.result?.tasks.length === 2));
  assert.ok(turn(log).length > 10);
  for (const side of ["client", "agent"]) {
    assert.deepEqual(kinds(log, side), kinds(proxy.recorded().filter((line) => !isOwn(line)), side));
  }
});

test("after a crash, a reload shows the background subagent as paused", async (t) => {
  const proxy = proxied(t);
  const [working, never] = [Promise.withResolvers(), Promise.withResolvers()];
  async function run(session) {
    await session.prompt("Produce the sales report.");
    await working.promise;
    await proxy.shows("clean running <fetch agent_clean:running");
    await session.reload({ crash: true });
    await proxy.shows("clean paused <fetch agent_clean:paused");
  }
  const hang = () => (working.resolve(), never.promise);
  await proxy.play("qwen", { ...holding(scenarios.qwen.paused, { "Remove duplicate rows.": "" }, hang), run });
  assert.equal((await proxy.plans()).length, 1);
});

test("with no todo tool, it plans through --with-tools", (t) => plansThroughTools(t, "qwen", scenarios.qwen.bridge));
