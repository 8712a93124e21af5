// One session with the real Qwen Code, driven from a real browser. Each test goes on where the last one stopped.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { agent, call, look, say, use, write } from "../rigs/acp/scenarios.mjs";
import { assertValidAcp } from "../rigs/acp/schema.mjs";
import { assertAccessible, gone, launchBrowser, openTab, see } from "../rigs/board/browser.mjs";
import { PLANRAIL, scratch, serve, serveQwen } from "../rigs/board/serve.mjs";
import { until } from "../rigs/openclaw/util.mjs";

const first = [["design", "Design the format"], ["api", "Build the endpoint", "design"]];
const diamond = [...first, ["ui", "Build the button", "design"], ["ship", "Test and release", "api", "ui"]];
const propose = (id, plan) => use(call(id, "exit_plan_mode", { plan }));
const question = (header, multiSelect = false) => ({
  header,
  question: `${header}?`,
  multiSelect,
  options: ["A", "B"].map((letter) => ({ label: `${header} ${letter}`, description: "A choice" })),
});
const [scanEnds, ownTurnEnds, apiEnds, uiFails, never] = Array.from({ length: 5 }, () => Promise.withResolvers());

const script = {
  "Say hello.": [look("main_glob"), say("Hello, **reader**.")],
  "Work in the background.": [
    use(...["Scan", "Watch", "Tail"].map((name) => agent(name, undefined, `${name} logs`, `${name} the logs.`, { run_in_background: true }))),
    say("They are at work."),
    { ...say("The scan is clean."), after: () => ownTurnEnds.promise },
  ],
  "Scan the logs.": [{ ...say("Clean."), after: () => scanEnds.promise }],
  "Watch the logs.": [{ after: () => never.promise }],
  "Tail the logs.": [{ after: () => never.promise }],
  "Thank you.": [say("Welcome."), say("The watch is off.")],
  "Delete the logs.": [use(call("remove", "run_shell_command", { command: "rm -r logs/2025 logs/2026 && touch done", description: "Remove old logs" }))],
  "Ask me.": [use(call("ask_1", "ask_user_question", { questions: [question("Format"), question("Columns", true)] })), say("Noted.")],
  "Plan the export.": [write("todo_1", first), propose("exit_1", "## Export\n\n- Design\n- **Endpoint**")],
  "Add a button too.": [
    write("todo_2", diamond),
    propose("exit_2", "## Export\n\n- Design\n- **Endpoint**\n- Button"),
    write("todo_3", diamond, "design", "api ui"),
    use(
      agent("agent_api", "api", "Endpoint work", "Implement GET /export."),
      agent("agent_ui", "ui", "Button work", "Put it in the toolbar."),
    ),
    write("todo_4", diamond, "design api", "ui"),
    say("The button failed."),
  ],
  "Implement GET /export.": [
    { text: "Making the file.", calls: [call("api_shell", "run_shell_command", { command: "touch export.csv" })] },
    use(agent("agent_inner", undefined, "Fixture search", "Find the fixtures.")),
    { ...say("The endpoint returns `text/csv`."), after: () => apiEnds.promise },
  ],
  "Find the fixtures.": [say("Two files.")],
  "Put it in the toolbar.": [look("ui_glob"), { fail: "The model refuses.", after: () => uiFails.promise }],
  "Check the spelling.": [say("No mistakes.")],
  "Finish it.": [write("todo_5", diamond, "design api ui ship"), say("Released.")],
  "Now announce it.": [
    write("todo_6", [["draft", "Draft the post"], ["post", "Publish the post"]]),
    use(agent("agent_stray", undefined, "Spell check", "Check the spelling.")),
    say("Planned."),
  ],
  "Drop that.": [write("todo_7", []), say("Dropped.")],
  "Propose without todos.": [propose("exit_3", "Only *words*.")],
  "Think for ever.": [{ after: () => never.promise }],
};

const folder = scratch();
const transcript = join(folder, "session.jsonl");
let browser, board, page;

before(async () => {
  [browser, board] = await Promise.all([launchBrowser(), serveQwen(script, { args: ["--record", transcript] })]);
  page = await openTab(browser, board.url);
});

after(async () => {
  await browser?.close();
  await board?.stop();
  rmSync(folder, { recursive: true });
});

let brokenBy;
/** A test that fails at once, rather than time out, when one before it has. */
const scene = (name, play) =>
  test(name, async (t) => {
    assert.equal(brokenBy, undefined, "an earlier test failed");
    brokenBy = name;
    await play(t);
    brokenBy = undefined;
  });

async function prompt(text) {
  await page.getByLabel("Prompt").fill(text);
  await page.keyboard.press("Enter");
  await see(page, ".prompt", text);
  await see(page, "#prompt:placeholder-shown");
}

async function promptUntilIdle(text, reply) {
  await prompt(text);
  await see(page, ".reply", reply);
  await see(page, "#stage", "Idle");
}

const choose = (scope, name) => scope.getByRole("button", { name, exact: true }).click();
const step = (id, state) => see(page, `#graph [data-step=${id}][data-state=${state}]`);
const modeIs = (mode) => page.locator(`#mode option[value=${mode}][selected]`).waitFor({ state: "attached" });
const recorded = () => readFileSync(transcript, "utf8").trim().split("\n").map(JSON.parse);

scene("a prompt, even one sent while the agent starts, gets its tool call and its reply", async () => {
  await promptUntilIdle("Say hello.", "Hello");
  await see(page, ".reply strong", "reader");
  await (await see(page, "#log summary", "*.txt")).click();
  await see(page, "#log details[open]", "notes.txt");
  assert.equal(await page.locator("#pill, .request").count(), 0);
});

scene("background subagents are shown with no plan, and a prompt waits for the turn that the end of one begins", async () => {
  await prompt("Work in the background.");
  await see(page, ".request", "Scan logs");
  assert.equal(await page.locator(".delegated").count(), 0, "none runs before it is allowed");
  for (const name of ["Scan logs", "Watch logs", "Tail logs"]) await choose(page.getByRole("form", { name, exact: true }), "Allow");
  await see(page, "#stage", "3 in the background");
  await see(page, ".delegated", /Running.*Scan logs/);
  scanEnds.resolve();
  await see(page, "#stage", "Working");
  await prompt("Thank you.");
  await see(page, ".prompt.queued");
  ownTurnEnds.resolve();
  await see(page, ".reply", "The scan is clean.");
  await see(page, ".reply", "Welcome.");
  await see(page, ".delegated", /Completed.*Scan logs/);
});

scene("a background subagent can be stopped alone, and Stop ends the rest and sets nothing to work", async () => {
  await choose(page, "Stop Watch logs");
  await see(page, ".delegated", /Cancelled.*Watch logs/);
  await see(page, ".reply", "The watch is off.");
  await see(page, "#stage", "1 in the background");
  const asked = board.model.requests.length;
  await choose(page, "Stop");
  await see(page, ".delegated", /Cancelled.*Tail logs/);
  await until(() => recorded().findLast(({ msg }) => msg.result?.accepted !== undefined).msg.result.accepted === false);
  await see(page, "#stage", "Idle");
  assert.equal(board.model.requests.length, asked);
});

scene("on a small phone a command and all its buttons can be read, and a note outlives its request", async () => {
  await prompt("Delete the logs.");
  await see(page, ".request dd", "rm -r logs");
  await page.setViewportSize({ width: 375, height: 667 });
  const isWhole = (element) => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    return [top + 2, bottom - 2].every((y) => element.contains(document.elementFromPoint((left + right) / 2, y)));
  };
  for (const part of await page.locator(".request :is(dd, button)").all()) assert.ok(await part.evaluate(isWhole), await part.textContent());
  await page.getByLabel("what should change").fill("Keep 2026.");
  await choose(page, "Stop");
  await gone(page, ".request");
  assert.equal(await page.getByLabel("Prompt").inputValue(), "Keep 2026.");
  await page.setViewportSize({ width: 1440, height: 900 });
  await see(page, "#stage", "Idle");
});

scene("the agent's questions are a form, whose answers reach the model", async () => {
  await prompt("Ask me.");
  await page.getByLabel("Format A").check();
  await page.getByLabel("your own words").first().fill("TSV");
  assert.equal(await page.getByLabel("Format A").isChecked(), false);
  await page.keyboard.press("Enter");
  await see(page, ".question:last-of-type input:focus");
  for (const label of ["Columns A", "Columns B"]) await page.getByLabel(label).check();
  await page.getByLabel("your own words").last().fill("the date");
  await assertAccessible(page);
  await page.keyboard.press("Enter");
  await see(page, ".reply", "Noted.");
  const heard = JSON.stringify(board.model.requests.findLast(({ prompt }) => prompt === "Ask me.").body.messages);
  assert.match(heard, /: TSV\\n.*: Columns A, Columns B, the date/);
});

scene("Plan Mode shows the plan as Markdown, above the todos as a supplement, and again after a reload", async () => {
  await page.getByLabel("Mode").selectOption("plan");
  await modeIs("plan");
  await prompt("Plan the export.");
  await see(page, ".approval");
  await page.getByLabel("what should change").fill("Add a button too.");
  await page.reload();
  assert.ok(await page.getByLabel("Mode").isDisabled(), "the answer chooses the mode");
  await see(page, ".approval .plan-text li strong", "Endpoint");
  await see(page, ".approval .supplement", "Supplemental");
  await see(page, ".supplement .graph [data-step=api]", "Blocked");
  assert.equal(await page.locator(".changes").count(), 0);
  assert.match(await page.title(), /^\(1\) Needs you/);
});

scene("Esc rejects and stays in Plan Mode, the note is the next prompt, and the new plan shows what changed", async () => {
  await page.keyboard.press("Escape");
  await see(page, ".prompt:not(.queued)", "Add a button too.");
  await see(page, ".approval .changes");
  assert.deepEqual(await page.locator(".changes :is(ins, del)").allTextContents(), ["- Button"]);
  await see(page, ".supplement [data-step=ship]");
  assert.equal(await page.getByLabel("Mode").inputValue(), "plan");
  await assertAccessible(page);
});

scene("an approval from two tabs is sent once, and leaves Plan Mode", async () => {
  // With its stream cut, the second tab still shows the request after the first has answered.
  const stale = await page.context().newPage();
  await stale.routeWebSocket("**/session", () => {});
  await stale.goto(`${board.origin}/session`);
  await choose(page, "Yes, and manually approve edits");
  await modeIs("default");
  await stale.getByRole("button", { name: /^No/ }).click();
  await see(stale, "#toast", "already been answered");
  await stale.close();
  const { id } = recorded().find(({ msg }) => msg.params?.toolCall?.toolCallId === "exit_2").msg;
  const answers = recorded().filter(({ from, msg }) => from === "client" && msg.id === id && !msg.method);
  assert.deepEqual(answers.map(({ msg }) => msg.result.outcome.optionId), ["proceed_once"]);
});

scene("subagents run in parallel, and a subagent's request can be answered inside the Tasks dialog", async () => {
  for (const name of ["Endpoint work", "Button work"]) {
    await choose(page.getByRole("form", { name, exact: true }), "Allow");
  }
  await page.locator("#pill").click();
  await Promise.all([step("design", "completed"), step("api", "running"), step("ui", "running"), step("ship", "blocked")]);
  const request = await see(page, "dialog .request", "touch export.csv");
  await see(request, "header", "A subagent asks");
  assert.ok(!existsSync(join(board.project, "export.csv")));
  await assertAccessible(page);
  await choose(request, "Allow");
  await see(page, "[data-run=agent_inner][data-status=completed]");
  assert.ok(existsSync(join(board.project, "export.csv")));
});

scene("the inspector shows a step's neighbours and its subagents, nested ones under their root", async () => {
  await (await step("api", "running")).click();
  await see(page, "#inspector [data-run=agent_api] [data-run=agent_inner]", "Fixture search");
  assert.deepEqual(await page.locator("#inspector .neighbours .name").allTextContents(), ["Design the format", "Test and release"]);
  const relations = await page.locator("#graph .step").evaluateAll((steps) => steps.map((it) => it.dataset.relation ?? null));
  assert.deepEqual(relations, ["before", "selected", null, "after"]);
});

scene("the subagent detail is live, and a reload in mid-run comes back to it", async () => {
  await page.locator("#inspector [data-run=agent_api] > a").click();
  await see(page, "#detail .progress-log", "Making the file.");
  await page.reload();
  await see(page, "dialog[open] #detail summary", "touch export.csv");
  assert.equal(await page.locator("#result").count(), 0);
  apiEnds.resolve();
  await see(page, "#detail #result code", "text/csv");
  assert.doesNotMatch(await page.locator("#graph").textContent(), /text\/csv/);
});

scene("a failed subagent needs attention, changes no status and moves no step", async () => {
  const places = () => page.locator("#graph .step").evaluateAll((steps) => steps.map((it) => [it.offsetLeft, it.offsetTop]));
  const before = await places();
  uiFails.resolve();
  await see(await step("ui", "in_progress"), ".badge", "Needs attention");
  await step("api", "completed");
  assert.deepEqual(await places(), before);
  assert.equal(await page.locator("dialog [data-verb]").count(), 0, "an observed plan has no buttons");
});

scene("Escape closes the detail, the inspector and the dialog in turn", async () => {
  for (const layer of ["#detail", "#inspector", "dialog"]) {
    await see(page, layer);
    await page.keyboard.press("Escape");
    await gone(page, layer);
  }
  await see(page, "#pill:focus");
  assert.match(await (await see(page, ".delegated", "Button work")).textContent(), /Failed/);
});

scene("a finished plan stays reachable", async () => {
  await promptUntilIdle("Finish it.", "Released.");
  await see(page, "#pill", "4/4");
});

scene("a plan with no dependencies is a list, and a subagent that names no todo is Unassigned", async () => {
  await prompt("Now announce it.");
  await choose(page.getByRole("form", { name: "Spell check" }), "Allow");
  await (await see(page, "#pill", "0/2")).click();
  await see(page, "dialog .list .step", "Publish the post");
  await (await see(page, "#unassigned [data-status=completed] > a", "Spell check")).click();
  await see(page, "#detail #result", "No mistakes.");
  await page.getByRole("link", { name: "Close" }).first().click();
  await gone(page, "dialog");
});

scene("an empty list removes the pill", async () => {
  await promptUntilIdle("Drop that.", "Dropped.");
  await gone(page, "#pill");
  await see(page, ".earlier a", "Completed");
});

scene("with no active todos the approval is text only, and Stop withdraws it", async () => {
  await page.getByLabel("Mode").selectOption("plan");
  await modeIs("plan");
  await prompt("Propose without todos.");
  await see(page, ".approval em", "words");
  assert.equal(await page.locator(".supplement, .changes").count(), 0);
  await choose(page, "Stop");
  await gone(page, ".approval");
  await see(page, "#stage", "Idle");
});

scene("Stop ends a turn, and holds back the prompt that waited for it", async () => {
  await prompt("Think for ever.");
  await prompt("Never sent.");
  await choose(page, "Stop");
  await see(page, "#stage", "Idle");
  await see(page, "#log li", "Not sent");
  assert.doesNotMatch(readFileSync(transcript, "utf8"), /Never sent/);
  assert.deepEqual(page.faults, []);
});

scene("the plans are in the store, and the recording replays to the same log", async (t) => {
  const plans = JSON.parse(execFileSync(PLANRAIL, ["ls", "--json"], { env: { PLANRAIL_HOME: board.home } }));
  assert.deepEqual(plans.map((plan) => plan.items.length).sort(), [2, 4]);
  assertValidAcp(recorded(), "client");
  const replay = await serve(["replay", transcript]);
  t.after(replay.stop);
  const replayed = await openTab(browser, replay.url);
  const log = (tab) => tab.locator("#log :is(.prompt:not(.queued), .reply, .name, .state)").allTextContents();
  assert.deepEqual(await log(replayed), await log(page));
  assert.equal(await replayed.locator("#composer").count(), 0);
});
