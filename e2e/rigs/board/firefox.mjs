// One tab of a stock Firefox, driven over WebDriver BiDi. Playwright drives only its own build of it.
import { spawn } from "node:child_process";
import { on, once } from "node:events";
import { rmSync } from "node:fs";
import { createInterface } from "node:readline";
import { until } from "../openclaw/util.mjs";
import { PATIENCE_MS, findBrowser, isInWindow } from "./browser.mjs";
import { scratch } from "./serve.mjs";

/** `faults` fills with the errors of its pages. */
export async function launchFirefox() {
  const home = scratch();
  const args = ["--headless", "--no-remote", "--profile", home, "--remote-debugging-port", "0"];
  const program = findBrowser("PLANRAIL_FIREFOX", "firefox", "firefox-esr");
  const child = spawn(program, args, { env: { ...process.env, HOME: home }, stdio: ["ignore", "ignore", "pipe"] });
  const exit = once(child, "exit");
  let address;
  for await (const line of createInterface(child.stderr)) if ((address = line.match(/BiDi listening on (ws:\S+)/)?.[1])) break;
  if (!address) throw new Error(`Firefox ended with ${await exit}`);
  child.stderr.resume();
  const [socket, faults] = [new WebSocket(`${address}/session`), []];
  await once(socket, "open");
  socket.addEventListener("message", ({ data }) => {
    const { method, params } = JSON.parse(data);
    if (method === "log.entryAdded" && params.level === "error") faults.push(params.text);
  });

  let commands = 0;
  async function send(method, params) {
    const [id, messages] = [++commands, on(socket, "message", { signal: AbortSignal.timeout(PATIENCE_MS) })];
    socket.send(JSON.stringify({ id, method, params }));
    for await (const [{ data }] of messages) {
      const answer = JSON.parse(data);
      if (answer.id !== id) continue;
      if (answer.type === "error") throw new Error(`${method}: ${answer.message}`);
      return answer.result;
    }
  }

  await send("session.new", { capabilities: {} });
  await send("session.subscribe", { events: ["log.entryAdded"] });
  const { context } = await send("browsingContext.create", { type: "tab" });

  async function evaluate(work, ...args) {
    const expression = `JSON.stringify((${work})(...${JSON.stringify(args)}) ?? null)`;
    const { result, exceptionDetails } = await send("script.evaluate", { expression, target: { context }, awaitPromise: false });
    if (exceptionDetails) throw new Error(exceptionDetails.text);
    return JSON.parse(result.value);
  }

  // A page that is being left cannot answer.
  const waitFor = (test, ...args) => until(() => evaluate(test, ...args).catch(() => false), { timeoutMs: PATIENCE_MS, what: args.join(" ") });

  async function click(selector) {
    const middle = (selector) => {
      // Until its styles are in, a page has everything somewhere else.
      if (document.readyState !== "complete") return false;
      document.querySelector(selector).scrollIntoView({ block: "nearest", inline: "nearest" });
      const { x, y, width, height } = document.querySelector(selector).getBoundingClientRect();
      return width > 0 && { x: Math.round(x + width / 2), y: Math.round(y + height / 2) };
    };
    const press = ["pointerDown", "pointerUp"].map((type) => ({ type, button: 0 }));
    const actions = [{ type: "pointerMove", ...(await waitFor(middle, selector)) }, ...press];
    await send("input.performActions", { context, actions: [{ type: "pointer", id: "mouse", actions }] });
  }

  return {
    faults,
    evaluate,
    click,
    goto: (url) => send("browsingContext.navigate", { context, url, wait: "complete" }),
    resize: (viewport) => send("browsingContext.setViewport", { context, viewport }),
    see: (selector, text = "") => waitFor((selector, text) => document.querySelector(selector).textContent.includes(text), selector, text),
    inWindow: (selector) => waitFor(isInWindow, selector),
    clearCookies: () => send("storage.deleteCookies", {}),
    screenshot: async () => Buffer.from((await send("browsingContext.captureScreenshot", { context })).data, "base64"),
    async close() {
      await send("browser.close", {}).catch(() => child.kill());
      await exit;
      rmSync(home, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
