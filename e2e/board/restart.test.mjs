// A board that is stopped and started again: bookmarks and open tabs go on, and nobody else gets in by it.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { assertAccessible, launchBrowser, openTab, see } from "../rigs/board/browser.mjs";
import { serve } from "../rigs/board/serve.mjs";
import { until } from "../rigs/openclaw/util.mjs";
import { Host, accepted, steps } from "../rigs/sidecar/index.mjs";

const host = new Host();
let browser, board, page, later, bookmark, port, firstUrl, heard;

const start = async (port) => (board = await serve(["board"], { home: host.home, port }));
const status = async (url, cookie) => (await fetch(url, { redirect: "manual", headers: { cookie } })).status;

before(async () => {
  await host.start().ready();
  await host.chat(1).prompt();
  await accepted(host.chat(1).write(steps("Audit", 2)));
  [browser] = await Promise.all([launchBrowser(), start()]);
  [firstUrl, port] = [board.url, new URL(board.url).port];
  page = await openTab(browser, board.url);
  const isRemembered = async () => (await indexedDB.databases()).length > 0;
  await until(() => page.evaluate(isRemembered));
  await (await see(page, ".plan-row")).click();
  await see(page, "h1", "Audit");
  bookmark = page.url();
  later = await openTab(browser, board.url);
});

after(async () => {
  await Promise.all([browser?.close(), board?.stop()]);
  await host[Symbol.asyncDispose]();
});

test("while the board is down a tab says so, and whoever takes its port hears only what has expired", async () => {
  await board.kill();
  await see(page, "#offline", "Out of touch");
  // It passes on the challenge of a board that found its port taken.
  await start();
  const [challenge, answered] = [await (await fetch(`${board.origin}/entry`)).text(), Promise.withResolvers()];
  const other = createServer(async (request, response) => {
    const body = (await request.toArray()).join("");
    if (body) answered.resolve({ body: new URLSearchParams(body), cookie: request.headers.cookie });
    response.end(challenge);
  });
  await once(other.listen(port, "127.0.0.1"), "listening");
  heard = await answered.promise.finally(() => other.close().closeAllConnections());
  assert.equal((await fetch(`${board.origin}/entry`, { method: "POST", body: heard.body })).status, 401);
  await board.kill();
  await start(port);
  assert.equal((await fetch(`${board.origin}/entry`, { method: "POST", body: heard.body })).status, 401);
  assert.deepEqual([await status(bookmark, heard.cookie), await status(firstUrl, "")], [401, 401]);
});

test("the open tab is live again, and the bookmark opens with no cookie", async () => {
  await page.locator("#offline").waitFor({ state: "hidden" });
  await accepted(host.chat(1).write(steps("Audit", 2, 1)));
  await see(page, "#summary", "1/2");
  await page.goto("about:blank");
  await page.context().clearCookies();
  await page.goto(`${bookmark}?step=s2`);
  await see(page, "#inspector", "region 2");
});

test("a browser that was not the first to bring the token is not remembered, and is told what to do", async () => {
  assert.equal(readdirSync(join(host.home, "browsers")).length, 1);
  await see(later, "#offline", "Open the URL");
  assert.equal((await later.goto(bookmark)).status(), 401);
  await see(later, "#locked", "Open the URL that planrail printed");
  await assertAccessible(later);
});

test("once a remembered browser is in, the URL has nobody else remembered", async () => {
  const [response] = await Promise.all([later.waitForResponse(board.url), later.goto(board.url)]);
  assert.equal(response.headers().location, "/");
});

test("the cookie, which other ports can learn, is no token", async () => {
  const [{ value }] = await page.context().cookies();
  assert.equal(await status(`${bookmark}?token=${value}`, ""), 401);
});
