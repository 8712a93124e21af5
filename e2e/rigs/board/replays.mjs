// For a file of tests that each open a recording of their own, in one browser.
import assert from "node:assert/strict";
import { after, before } from "node:test";
import { launchBrowser, openTab, see } from "./browser.mjs";
import { serveRecording } from "./serve.mjs";

export function useRecordings() {
  let browser;
  before(async () => (browser = await launchBrowser()));
  after(() => browser?.close());

  /** The session page of `recording`. The test fails if the page has a fault. */
  async function open(t, recording, { args = [], ...options } = {}) {
    const board = await serveRecording(recording, ...args);
    const page = await openTab(browser, board.url, options);
    t.after(async () => {
      await page.context().close();
      await board.stop();
      assert.deepEqual(page.faults, []);
    });
    return page;
  }

  async function openPlan(t, recording, options) {
    const page = await open(t, recording, options);
    await page.locator(".top nav a[href='/']").click();
    await page.locator(".plan-row").first().click();
    await see(page, "#graph .step");
    return page;
  }

  return { open, openPlan };
}
