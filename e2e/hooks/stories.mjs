// What a person who has run `planrail install AGENT` gets, with the real agent on a scripted model.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { open, planCall } from "../rigs/hooks/rig.mjs";
import { AGENTS } from "./agents.mjs";

const states = (plan) => plan.items.map((item) => `${item.id} ${item.state}`).join(", ");
const sent = (request) => JSON.stringify(request.body);
const ofPrompt = (agent, prompt) => agent.requests.filter((request) => request.prompt === prompt);
const chain = (...ids) => ids.map((id, place) => ({ id, content: `The ${id} step`, blockedBy: ids.slice(place - 1, place).slice(0, place) }));

export async function until(holds) {
  for (const deadline = Date.now() + 120_000; !(await holds()); await sleep(100)) assert.ok(Date.now() < deadline, `waited in vain for ${holds}`);
}

/** All that the model had been sent by its last call for this prompt. It must have played its whole part, and no more. */
function heard(agent, prompt) {
  assert.equal(ofPrompt(agent, prompt).length, agent.script[prompt].length, `calls of the model for "${prompt}"`);
  return sent(ofPrompt(agent, prompt).at(-1));
}

export async function onlyPlan(agent) {
  const plans = await agent.json("ls");
  assert.equal(plans.length, 1, JSON.stringify(plans));
  return plans[0];
}

/** A story that fails prints the end of all that the model was sent. */
export async function stage(t, name, options) {
  const { shell, spawnsReturnAtOnce } = AGENTS[name];
  const isRunning = (plan) => plan.items.some((item) => item.state === "running");
  const wait = () => ({ calls: [shell("true")], after: () => until(async () => !(await agent.json("ls")).some(isRunning)) });
  const spawns = (step) => spawnsReturnAtOnce && step.calls?.some((call) => call.name === "spawn_agent");
  const waiting = (steps) => steps.flatMap((step) => (spawns(step) ? [step, wait()] : [step]));
  const script = Object.fromEntries(Object.entries(options.script).map(([prompt, steps]) => [prompt, waiting(steps)]));
  const agent = { ...(await open(name, { ...options, script })), script };
  t.after(() => {
    const line = ({ prompt, index, body }) => `${prompt} #${index}: ${JSON.stringify((body.messages ?? body.input ?? body.contents).slice(-2)).slice(-500)}`;
    if (!t.passed) t.diagnostic(agent.requests.filter((request) => request.tools.length).map(line).join("\n"));
    return agent.close();
  });
  return agent;
}

export function playStories(name) {
  const { flags, again, spawn, shell, finish, list, serves, can } = AGENTS[name];
  let serial = 0;
  const tool = (which, args) => planCall(name, `plan_${++serial}`, which, args);
  const write = (args) => tool("plan_write", { title: "CSV export", ...args });
  const mark = (id, status) => write({ merge: true, items: [{ id, status }] });
  const report = (result) => tool("plan_report", { status: "done", result });
  const steps = (...calls) => calls.map((it) => ({ calls: [it].flat() }));
  async function run(agent, prompt, ...more) {
    const server = serves && (await serves(agent));
    const { code, stdout, stderr } = await agent.run(prompt, ...flags, ...more, ...(server?.flags ?? []));
    assert.equal(code, 0, stdout + stderr);
    const isOver = async () => ofPrompt(agent, prompt).length >= agent.script[prompt].length && (await agent.json("ls")).every((plan) => plan.standing !== "running");
    if (server) await until(isOver).finally(server.stop);
  }

  test(`${name}: a diamond runs in order, a failed check counts, and a quit half way is sent back`, async (t) => {
    const items = [
      { id: "design", content: "Design the format" },
      { id: "api", content: "Build the endpoint", blockedBy: ["design"], check: "test -e api.txt" },
      { id: "ui", content: "Add the button", blockedBy: ["design"] },
      { id: "ship", content: "Release it", blockedBy: ["api", "ui"] },
    ];
    const seen = {};
    const look = (when) => async () => (seen[when] = await onlyPlan(agent));
    const script = {
      "Add CSV export.": [
        ...steps(write({ items }), spawn("ship: Release", "Publish it early."), spawn("design: Format", "Pick the columns.")),
        { calls: [spawn("api: Endpoint", "Write the handler."), spawn("[todo:ui] Button", "Draw the button.")] },
        { calls: [spawn("api: Endpoint again", "Create the file.")], after: look("half way") },
        { text: "The endpoint and the button are in place." },
        ...steps(spawn("ship: Release", "Publish it now.")),
        { text: "CSV export is released." },
      ],
      "Pick the columns.": [...steps(shell("ls")), { calls: [report("Columns: id, name.")], after: look("running") }, finish("Two columns.")],
      "Write the handler.": [...steps(shell("ls"), shell("test -e api.txt"), report("It works.")), finish("It works.")],
      "Draw the button.": [...steps(can.nest ? spawn("Icon", "Find an icon.") : shell("ls")), finish("The button is there.")],
      "Find an icon.": [...steps(shell("ls")), finish("One icon.")],
      "Create the file.": [...steps(shell("touch api.txt"), shell("test -e api.txt"), report("It is there.")), finish("Created.")],
      "Publish it now.": [finish("Published.")],
    };
    const agent = await stage(t, name, { script });
    await run(agent, "Add CSV export.");

    assert.match(heard(agent, "Add CSV export."), /Item ship is blocked by api[^]*Its check failed[^]*planrail sent you back/);
    assert.deepEqual(ofPrompt(agent, "Publish it early."), []);
    assert.equal(seen.running.standing, "running");
    assert.equal(states(seen.running), "design running, api blocked, ui blocked, ship blocked");
    assert.match(heard(agent, "Write the handler."), /Columns: id, name\./);
    if (!can.mixUpSubagents) assert.match(heard(agent, "Write the handler."), /its check failed/);
    assert.equal(states(seen["half way"]), "design completed, api failed, ui completed, ship blocked");

    const plan = await onlyPlan(agent);
    assert.equal(plan.standing, "completed");
    assert.equal(plan.project, agent.cwd);
    assert.deepEqual(plan.items.map((item) => item.done), ["reported", "checked", "assumed", "assumed"]);
    assert.deepEqual(plan.items[1].executions.map((it) => it.status), ["failed", "completed"]);
    assert.equal(plan.items[3].executions[0].result, "Published.");
    assert.equal(plan.items[0].executions[0].toolCount, 1);
    if (can.nest) assert.deepEqual(plan.items[2].executions[0].children.map((it) => it.result), ["One icon."]);
    if (can.countTokens) assert.ok(plan.items[0].executions[0].tokens > 0);
  });

  test(`${name}: a question is left alone, and after a resume it is the same plan`, async (t) => {
    const question = "Which database should I use, Postgres or MySQL?";
    const script = {
      "Set up the export.": [...steps(write({ items: chain("one", "two") }), mark("one", "completed")), { text: question }],
      "Take Postgres.": [{ text: "I'll get on with it now." }, ...steps(mark("two", "completed")), { text: "It is set up on Postgres." }],
    };
    const agent = await stage(t, name, { script });
    await run(agent, "Set up the export.");
    assert.doesNotMatch(heard(agent, "Set up the export."), /sent you back/);
    assert.match(await agent.planrail("show"), /Postgres or MySQL/);

    await run(agent, "Take Postgres.", ...again);
    const resumed = ofPrompt(agent, "Take Postgres.");
    assert.match(sent(resumed[0]), /current_plan.*two \[pending\]/);
    assert.match(sent(resumed[1]), /You said that you would do this/);
    assert.equal(states(await onlyPlan(agent)), "one completed, two completed");
  });

  test(`${name}: after kill -9 nothing runs, and a new session takes the plan up only when asked`, async (t) => {
    const reached = Promise.withResolvers();
    const script = {
      "Start the export.": steps(write({ items: chain("one", "two") }), spawn("one: First", "Take your time.")),
      "Take your time.": [...steps(shell("ls")), { after: () => (reached.resolve(), new Promise(() => {})) }],
      "What is two and two?": [{ text: "Four." }],
      "Finish what was left.": [...steps(write({ resume: true }), mark("one", "completed"), mark("two", "completed")), { text: "It is finished." }],
    };
    const agent = await stage(t, name, { script });
    const first = agent.start("Start the export.", ...flags);
    await Promise.race([reached.promise, first.ended.then((end) => assert.fail(JSON.stringify(end)))]);
    assert.equal((await onlyPlan(agent)).standing, "running");
    first.kill();
    await first.ended;
    const left = await onlyPlan(agent);
    assert.equal(left.standing, "interrupted");
    assert.match(left.resume, new RegExp(`^${name} `));

    await run(agent, "What is two and two?");
    const [aside, ...more] = ofPrompt(agent, "What is two and two?");
    assert.match(sent(aside), /An earlier session here left plan/);
    assert.deepEqual(more, []);
    assert.equal((await onlyPlan(agent)).session, left.session);

    await run(agent, "Finish what was left.");
    const plan = await onlyPlan(agent);
    assert.deepEqual([plan.id, plan.standing], [left.id, "completed"]);
    assert.equal(plan.items[0].executions[0].remark, "interrupted");
  });

  test(`${name}: its own list is the plan`, async (t) => {
    const todos = (...statuses) => chain("1", "2").map((todo, place) => ({ ...todo, status: statuses[place] }));
    const [first, second, third] = [todos("in_progress", "pending"), todos("completed", "pending"), todos("completed", "completed")];
    const ids = can.keepIds ? ["1", "2"] : ["t1", "t2"];
    const stopped = Promise.withResolvers();
    let working;
    const script = {
      "Tidy up the export code.": [
        ...steps(list(first), shell("ls")),
        { calls: list(second, first), after: async () => (working = await onlyPlan(agent)) },
        ...steps(spawn(`${ids[1]}: Second`, "Do the second step.", can.background)),
        ...(can.background ? [{ text: "The second step is running in the background.", after: stopped.resolve }] : []),
        ...steps(list(third, second)),
        { text: "The export code is tidy." },
      ],
      "Do the second step.": [{ calls: [shell("sleep 2")], after: () => can.background && stopped.promise }, finish("Tidied.")],
    };
    const agent = await stage(t, name, { script, todos: true });
    await run(agent, "Tidy up the export code.");

    assert.equal(working.standing, "running");
    assert.equal(working.items[0].status, "in_progress");
    const plan = await onlyPlan(agent);
    assert.deepEqual([plan.title, plan.standing], ["Tidy up the export code", "completed"]);
    assert.deepEqual(plan.items.map((item) => item.id), ids);
    if (can.keepIds) assert.deepEqual(plan.items[1].blockedBy, ["1"]);
    assert.equal(plan.items[1].executions[0].result, "Tidied.");
    assert.ok(!agent.requests.some((request) => sent(request).includes("planrail sent you back")));
  });

  test(`${name}: an approval and a pause hold from the next hook on`, async (t) => {
    const items = [{ id: "draft", content: "Draft it" }, { id: "send", content: "Send it", blockedBy: ["draft"], approval: true }, { id: "log", content: "Log it" }];
    const script = {
      "Mail the export.": [
        ...steps(write({ items }), mark("draft", "completed"), spawn("send: Mail", "Send it unasked.")),
        { calls: [spawn("send: Mail", "Send it now.")], after: () => agent.tryPlanrail("approve", "send") },
        { calls: [shell("touch logged.txt")], after: () => agent.tryPlanrail("pause") },
        { text: "It is sent. The rest is paused." },
      ],
      "Send it now.": [finish("Sent.")],
    };
    const agent = await stage(t, name, { script });
    await run(agent, "Mail the export.");

    assert.match(heard(agent, "Mail the export."), /Item send needs the person's approval[^]*is paused until the person resumes it/);
    assert.ok(!existsSync(join(agent.cwd, "logged.txt")));
    assert.equal(states(await onlyPlan(agent)), "draft completed, send completed, log ready");
  });
}
