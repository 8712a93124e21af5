// A real Chromium, and tabs that note whatever a page of the board must never do.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { until } from "../openclaw/util.mjs";

export const PATIENCE_MS = Number(process.env.RIG_PATIENCE_MS ?? 90_000);

export const PHONE = { viewport: { width: 375, height: 667 } };

/** The program that `variable` names, or else the first of `names` on PATH. */
export function findBrowser(variable, ...names) {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  const found = process.env[variable] ?? onPath.find(existsSync);
  assert.ok(found, `no ${names[0]}: put one on PATH, or name it in ${variable}`);
  return found;
}

export function launchBrowser() {
  const executablePath = findBrowser("PLANRAIL_CHROMIUM", "chromium");
  // Nothing but loopback can be reached.
  return chromium.launch({ executablePath, args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"] });
}

/** Opens `url` with cookies of its own. `page.faults` fills with errors, alerts and requests to other origins. */
export async function openTab(browser, url, options = {}) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, locale: "en-GB", ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  const { origin } = new URL(url);
  page.faults = [];
  page.on("pageerror", (error) => page.faults.push(String(error)));
  page.on("console", (message) => message.type() === "error" && page.faults.push(message.text()));
  page.on("dialog", (dialog) => {
    if (dialog.type() !== "confirm") page.faults.push(`${dialog.type()}: ${dialog.message()}`);
    return dialog.accept();
  });
  page.on("request", (request) => new URL(request.url()).origin === origin || page.faults.push(`request to ${request.url()}`));
  await page.goto(url);
  return page;
}

/** Waits until something in `scope` matches `selector` and holds `text`, and returns it. */
export async function see(scope, selector, text) {
  const found = scope.locator(selector, { hasText: text }).first();
  await found.waitFor();
  return found;
}

export const gone = (scope, selector) => scope.locator(selector).first().waitFor({ state: "detached" });

/** Runs in a page: whether the whole of an element is in the window, with nothing over its middle. */
export function isInWindow(selector) {
  const element = document.querySelector(selector);
  const { left, right, top, bottom } = element?.getBoundingClientRect() ?? {};
  const isInside = left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
  return isInside && element.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
}

/** Waits until it is, and returns its box. */
export async function inWindow(page, selector) {
  await until(() => page.evaluate(isInWindow, selector), { timeoutMs: PATIENCE_MS, what: `${selector} in the window` });
  return page.locator(selector).first().boundingBox();
}

/** Fails on any serious or critical finding of axe, in either theme, and on a page wider than its window. */
export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate(() => window.axe.run({ preload: false, resultTypes: ["violations"] }));
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    const findings = serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id} ${node.target}: ${node.failureSummary}`));
    assert.deepEqual(findings, [], `in the ${colorScheme} theme`);
  }
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "the page scrolls sideways");
}
