// That pages can be read and moved about in: on a phone, by keyboard, and when there is a lot on them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { PHONE, gone, inWindow, see } from "../rigs/board/browser.mjs";
import { Recording, largePlan } from "../rigs/board/recording.mjs";
import { useRecordings } from "../rigs/board/replays.mjs";
import { showcase } from "../rigs/board/showcase.mjs";

const { open, openPlan } = useRecordings();

test("on a phone the Export menu and a tapped step's panel are in sight", async (t) => {
  const page = await openPlan(t, showcase(), PHONE);
  await page.getByText("Export", { exact: true }).click();
  await inWindow(page, ".menu > div");
  await page.locator("[data-step=api] a").click();
  await inWindow(page, "#inspector .content");
  await inWindow(page, "[data-step=api]");
});

test("a wide table scrolls sideways, and breaks no number", async (t) => {
  const row = (cell) => `|${`${cell}|`.repeat(12)}\n`;
  const page = await open(t, new Recording().say(row("Total") + row("-") + row("98000")), PHONE);
  const lines = await page.locator("td").first().evaluate((cell) => {
    const range = new Range();
    range.selectNodeContents(cell);
    return range.getClientRects().length;
  });
  assert.equal(lines, 1);
  await inWindow(page, "table");
});

test("a graph of 300 steps is readable, and a search or a link goes to its step", async (t) => {
  const rows = Array.from({ length: 300 }, (_, at) => [`s${at}`, at === 211 ? "Überprüfung" : `Step ${at}`, ...(at < 8 ? [] : [`s${at - 8}`])]);
  const page = await openPlan(t, new Recording().plan(rows));
  const isReadable = async (id) => assert.ok((await inWindow(page, `[data-step=${id}]`)).width > 150);
  await isReadable("s3");
  assert.ok((await page.locator("#graph").boundingBox()).height > 600);
  await page.keyboard.press("/");
  await page.keyboard.type("über");
  await see(page, ".found li:only-child", "Überprüfung");
  await page.keyboard.press("Enter");
  await see(page, "#inspector", "Überprüfung");
  await isReadable("s211");
  await gone(page, ".found");
  await page.goto(page.url().replace("s211", "s150"));
  await isReadable("s150");
  await inWindow(page, "#inspector .content");
});

test("a tile that is clicked is brought near", async (t) => {
  const page = await openPlan(t, largePlan(300));
  await page.locator("[data-step=s250] a").click();
  await see(page, "#inspector");
  assert.ok((await inWindow(page, "[data-step=s250]")).width > 150);
});

test("Enter takes the keyboard into a panel, and Esc brings it back", async (t) => {
  const page = await openPlan(t, showcase());
  await page.locator("#task-2 .head a").press("Enter");
  await see(page, "#inspector:focus");
  await page.locator("#inspector [data-run=api] > a").press("Enter");
  await (await see(page, "#detail [data-close]")).press("Escape");
  await see(page, "#inspector [data-run=api] > a:focus");
  await page.keyboard.press("Escape");
  await see(page, "#task-2 .head a:focus");
});

test("a subagent's earlier calls are a click away, and what is being read stays in place", async (t) => {
  const recording = new Recording().plan([["a", "Read all"]]).spawn("run", "a", "Reader");
  for (let number = 1; number <= 70; number += 1) recording.tool("glob", `Call ${number}.`, { by: "run", answer: "Done" });
  const page = await openPlan(t, recording);
  await page.locator("[data-run=run] > a").click();
  await inWindow(page, "#detail .progress-log");
  await gone(page, "#detail :text('Call 1.')");
  await page.locator(".progress-log").evaluate((log) => log.scrollTo(0, 0));
  const read = page.locator("#detail :text('Call 32.')");
  const { y } = await read.boundingBox();
  await page.getByRole("link", { name: "Show earlier" }).click();
  await see(page, ".progress-log li", "Call 1.");
  assert.ok(Math.abs((await read.boundingBox()).y - y) < 1);
});

test("no text leaves its box in the SVG export", async (t) => {
  const names = ["MOVE WAREHOUSE WORKFLOWS TO MODERN HARDWARE", "W".repeat(60), "mmm www ".repeat(9), "检查所有的备份".repeat(6), "ЩИТ ЖУРНАЛ ШИФРОВАНИЯ ".repeat(3)];
  const page = await openPlan(t, new Recording().prompt("WOW ".repeat(40)).plan(names.map((name, at) => [`s${at}`, name])));
  const picture = await (await page.request.get(`${page.url()}/export/svg`)).text();
  const blank = await page.context().newPage();
  await blank.setContent(picture);
  const overflowing = (texts) =>
    texts.filter((text) => text.getBoundingClientRect().right > text.parentNode.querySelector("rect").getBoundingClientRect().right);
  assert.equal(await blank.locator("text").count(), 16);
  assert.deepEqual(await blank.evaluate(`(${overflowing})([...document.querySelectorAll("text")]).map((text) => text.textContent)`), []);
});

test("eight tabs of one browser are all live, and leave room for a request", async (t) => {
  const page = await open(t, showcase());
  for (let count = 1; count < 8; count += 1) {
    const tab = await page.context().newPage();
    await tab.goto(page.url());
    await tab.locator("#pill").click();
    await see(tab, "dialog #graph");
  }
  assert.equal(await page.evaluate(async () => (await fetch("/")).status), 200);
});
