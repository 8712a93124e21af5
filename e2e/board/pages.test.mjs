// The Plans page and the page of a plan, on recordings.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { PHONE, assertAccessible, gone, inWindow, see } from "../rigs/board/browser.mjs";
import { Recording, largePlan } from "../rigs/board/recording.mjs";
import { useRecordings } from "../rigs/board/replays.mjs";
import { showcase } from "../rigs/board/showcase.mjs";

const { open, openPlan } = useRecordings();

const stepsInView = (page) =>
  page.locator("#graph .step").evaluateAll((steps) => {
    const view = document.querySelector("#graph .viewport").getBoundingClientRect();
    const isInView = ({ left, right, top, bottom }) => left >= view.left && right <= view.right && top >= view.top && bottom <= view.bottom;
    return steps.filter((step) => isInView(step.getBoundingClientRect())).map((step) => step.dataset.step);
  });

test("a plan's page has its states in words, its critical path, tokens, revisions and an estimate", async (t) => {
  const page = await openPlan(t, showcase());
  assert.deepEqual(await page.locator("#graph .state").allTextContents(), [
    ...["Completed", "Completed", "Running", "Completed", "In progress"],
    ...["Blocked", "Blocked", "Blocked"],
  ]);
  await see(page, "[data-step=api] .doing", "Running a command");
  await see(page, "#summary .estimate", "(estimate)");
  assert.match((await page.locator("#timeline .critical .name").allTextContents()).join(), /^Survey.*,Design.*,Build.*,Load.*,Release/);
  assert.match(await (await see(page, "#timeline li", "Survey")).textContent(), /48s.*8\.4k tokens/);
  await see(page, "#revisions li:first-child", "Completed Add the Export button");
});

test("the keyboard goes from step to step, and zooms", async (t) => {
  const page = await openPlan(t, showcase());
  await page.getByText("Export", { exact: true }).focus();
  await page.keyboard.press("Tab");
  for (const [key, id] of [["ArrowRight", "format"], ["ArrowRight", "ui"], ["ArrowUp", "api"]]) {
    await page.keyboard.press(key);
    await see(page, `[data-step=${id}] a[aria-current]:focus`);
  }
  await see(page, "#inspector .content", "Build the export endpoint");
  for (const key of "+++") await page.keyboard.press(key);
  const inView = await stepsInView(page);
  assert.ok(inView.includes("api") && inView.length < 8, String(inView));
  await page.keyboard.press("0");
  assert.equal((await stepsInView(page)).length, 8);
});

test("a long chain opens readable at the work, can be dragged, and fits on request", async (t) => {
  const rows = Array.from({ length: 30 }, (_, index) => [`s${index}`, `Step ${index}`, ...(index ? [`s${index - 1}`] : [])]);
  const done = rows.slice(0, 20).map(([id]) => id);
  const page = await openPlan(t, new Recording().plan(rows).mark("completed", ...done).mark("in_progress", "s20"));
  const atWork = await stepsInView(page);
  assert.ok(atWork.includes("s20") && atWork.length < 10, String(atWork));
  await page.locator("[data-step=s19]").hover();
  await page.mouse.down();
  await page.mouse.move(1400, 250, { steps: 4 });
  await page.mouse.up();
  assert.ok(!(await stepsInView(page)).includes("s20"));
  assert.equal(new URL(page.url()).search, "", "a drag selects nothing");
  await page.getByRole("button", { name: "Fit" }).click();
  assert.equal((await stepsInView(page)).length, 30);
});

test("a plan of 1,000 steps is in view whole, and any step can be selected", async (t) => {
  const page = await openPlan(t, largePlan(1000));
  assert.equal((await stepsInView(page)).length, 1000);
  await page.locator("[data-step=s777] a").click();
  await see(page, "#inspector .content", "Move module 778 ");
});

test("a plan is exported as Mermaid, Markdown and SVG", async (t) => {
  const page = await openPlan(t, showcase());
  for (const [name, pattern] of [["Mermaid", /flowchart/], ["Markdown", /\[x\]/], ["SVG", /^<svg/]]) {
    await page.getByText("Export", { exact: true }).click();
    const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name }).click()]);
    const text = readFileSync(await download.path(), "utf8");
    assert.match(text, pattern);
    assert.match(text, /Release behind a flag/);
  }
});

test("the Plans page puts what runs first, pages, and searches as one types", async (t) => {
  const recording = new Recording().prompt("The oldest").plan([["a", "Run"]]).spawn("run", "a", "Runner");
  for (let number = 1; number <= 34; number += 1) recording.wait(1).prompt(`Job ${number}.`).plan([["a", "Do"]]).mark("completed", "a");
  const page = await open(t, recording.wait(1).prompt("Überprüfung").plan([["a", "Do"]]).mark("completed", "a"), { viewport: { width: 1000, height: 300 } });
  await page.getByRole("link", { name: "Plans", exact: true }).click();
  await see(page, "#running", "The oldest");
  assert.deepEqual((await page.locator(".plan-row strong").allTextContents()).slice(0, 2), ["The oldest", "Überprüfung"]);
  await page.getByRole("link", { name: "Older" }).click();
  await see(page, ".plan-row", "Job 1.");
  assert.equal(await page.locator(".plan-row").count(), 6);
  await inWindow(page, "h1");
  await page.keyboard.press("/");
  await page.keyboard.type("über");
  await see(page, "#ended li:only-child", "Überprüfung");
  await page.goBack();
  await see(page, ".plan-row", "Job 1.");
  assert.equal(await page.locator("#search").inputValue(), "");
  await page.goto(new URL("/?page=abc", page.url()).href);
  await see(page, "#running", "The oldest");
});

test("a long log follows its end, and earlier entries are a click away", async (t) => {
  const recording = new Recording().prompt("The start");
  for (let number = 1; number <= 250; number += 1) recording.tool("glob", `Call ${number}`, { answer: "Done" });
  const page = await open(t, recording.say("The end"));
  const { y } = await (await see(page, ".reply", "The end")).boundingBox();
  assert.ok(y < page.viewportSize().height);
  await gone(page, ".prompt");
  await page.locator("#log").evaluate((log) => log.scrollTo(0, 0));
  const read = page.locator(`#${await page.locator("#log li[id^=said]").first().getAttribute("id")}`);
  const place = await read.boundingBox();
  await page.getByRole("link", { name: "Show earlier" }).click();
  await see(page, "#log li:first-child", "The start");
  assert.ok(Math.abs((await read.boundingBox()).y - place.y) < 1, "the text that was being read has moved");
});

test("a recording played at a pace arrives at its end state", async (t) => {
  const page = await open(t, showcase(), { args: ["--speed", "100"] });
  await see(page, "#todo li", "Running a command");
  await see(page, "#pill", "3/8");
});

test("the board follows the browser's language, and remembers a choice of language and theme", async (t) => {
  const page = await openPlan(t, showcase(), { locale: "zh-CN", reducedMotion: "reduce" });
  await see(page, "[data-step=guide]", "需要关注");
  assert.equal(await page.evaluate(() => document.getAnimations().length), 0);
  await page.locator("[data-switch-theme]").click();
  await page.getByRole("button", { name: "English" }).click();
  await see(page, "html[lang=en][data-theme=dark] [data-step=guide]", "Needs attention");
});

for (const [size, options] of Object.entries({ desktop: {}, phone: PHONE })) {
  test(`axe finds nothing serious on any page at ${size} width`, async (t) => {
    const page = await open(t, showcase(), options);
    for (const [click, shown] of [
      ["#log summary >> nth=1", "#log details[open]"],
      ["#pill", "dialog #tasks"],
      ["#tasks [data-run=api] > a", "#detail"],
      ["text=Open as a page", "#revisions"],
      ["[data-step=api] a", "#inspector"],
      [".top nav a[href='/']", ".plan-row"],
    ]) {
      await page.locator(click).click();
      await see(page, shown);
      await assertAccessible(page);
    }
  });
}
