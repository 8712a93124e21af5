// A steered plan on the board, with the real sidecar taking its presses.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { PHONE, assertAccessible, inWindow, launchBrowser, openTab, see } from "../rigs/board/browser.mjs";
import { serve } from "../rigs/board/serve.mjs";
import { Host, accepted } from "../rigs/sidecar/index.mjs";

const CHECK = "test -s <prices>.csv";
const host = new Host();
const chat = host.chat(1);
let browser, board, page;

async function work(item, steps) {
  const run = await chat.spawn(item);
  await steps(run.child);
  run.status = "succeeded";
  await chat.ask({ ended: { run: run.child } }, run.child);
  await see(page, `[data-step=${item}][data-state=completed]`);
}

const report = (child, more) => accepted(chat.ask({ report: { arguments: { status: "done", result: "The total is 2550", ...more } } }, child));
const select = async (item) => {
  await page.locator(`[data-step=${item}] a`).click();
  await see(page, "#inspector code", item);
};

before(async () => {
  await host.start().ready();
  [browser, board] = await Promise.all([launchBrowser(), serve(["board"], { home: host.home })]);
  await chat.prompt("Please publish the price list.");
  const items = [
    { id: "prices", content: "Convert the prices", check: CHECK },
    { id: "summary", content: "Write the summary", blockedBy: ["prices"] },
    { id: "images", content: "Resize the images" },
    { id: "publish", content: "Publish", blockedBy: ["summary"] },
  ];
  await accepted(chat.write({ title: "Price list", items }));
  page = await openTab(browser, board.url);
  await (await see(page, ".plan-row")).click();
});

after(async () => {
  await Promise.all([browser?.close(), board?.stop()]);
  await host[Symbol.asyncDispose]();
});

test("a pending step can be made to ask first, and is then approved", async () => {
  await select("images");
  await (await see(page, "#inspector button", "Ask me first")).click();
  await see(page, ".notice", "Needs your approval: Resize the images");
  await (await see(page, "#inspector button", "Approve")).click();
  await see(page, "#inspector button", "Ask me first");
});

test("the second click of a double click on Pause does not press Resume", async () => {
  await see(page, "[data-verb=pause]:not([aria-disabled])");
  await page.locator("[data-verb=pause]").click();
  const resume = await see(page, "[data-verb=resume]:not([aria-disabled])");
  const presses = [];
  page.on("request", (request) => request.method() === "POST" && presses.push(request));
  await resume.hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await select("prices");
  assert.equal(presses.length, 0);
  await resume.click();
  await see(page, "[data-verb=pause]");
});

test("a plan that is being steered cannot be removed", async () => {
  assert.equal((await page.request.post(`${page.url().split("?")[0]}/remove`)).status(), 409);
});

test("the three kinds of done are told apart, with what a worker did and made", async () => {
  await work("prices", async (child) => {
    await chat.callTool("read", child);
    await chat.ask({ beforeTool: { run: child, call: { id: "check", name: "exec", check: CHECK } } }, child);
    await chat.ask({ checkEnded: { call: "check", outcome: "passed" } }, child);
    await chat.ask({ afterTool: { call: { id: "check", name: "exec", check: CHECK }, failed: false, private: false } }, child);
    await report(child, { files: ["out/<b>prices.csv"] });
  });
  await work("summary", report);
  await work("images", () => {});
  for (const [item, words] of Object.entries({ prices: "Check passed", summary: "Reported done", images: "Assumed done" })) {
    await see(page, `[data-step=${item}]`, words);
  }
  await see(page, "#summary", "1 assumed");
  await select("prices");
  await see(page, "#inspector pre", CHECK);
  await see(page, "#inspector .files", "out/<b>prices.csv");
  await page.locator("#inspector .runs a").click();
  await see(page, "#detail [data-tool=exec]");
  assert.deepEqual(await page.locator("#detail [data-tool]").evaluateAll((rows) => rows.map((row) => row.dataset.tool)), ["read", "exec"]);
  await assertAccessible(page);
});

test("a result is rejected with a reason, and what was built on it is kept", async () => {
  const reason = page.locator("#inspector input[name=reason]");
  await reason.fill("25,50 is 25.50");
  await select("images");
  assert.equal(await reason.inputValue(), "");
  await select("prices");
  await page.reload();
  await reason.press("Enter");
  await see(page, "[data-step=prices]", "Sent back: 25,50 is 25.50");
  await see(page, "#inspector .runs", "Rejected");
  await see(page, "[data-step=summary]", "Out of date");
  await assertAccessible(page);
  await select("summary");
  await (await see(page, "#inspector button", "Keep")).click();
  await see(page, "[data-step=summary]", "Reported done");
  assert.deepEqual(page.faults, []);
});

test("on a phone, the banner of a board that has gone covers no button, and nothing spins", async () => {
  await chat.spawn("prices");
  await see(page, ".icon.is-running");
  await page.setViewportSize(PHONE.viewport);
  await board.kill();
  await see(page, "#offline");
  await page.evaluate(() => scrollTo(0, 0));
  for (const selector of ["#offline", "[data-switch-theme]", "[data-verb=pause]", ".menu"]) await inWindow(page, selector);
  assert.equal(await page.evaluate(() => document.getAnimations().length), 0);
});
