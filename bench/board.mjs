// The board beside Qwen Code's Web Shell: one scripted session on each, with the real agent and the Tasks dialog open.
//
// An event's time runs from the agent's write of its ACP message to the first frame that shows it.
// `node bench/board.mjs load history` runs only those parts; the third is `session`.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, readdirSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { prepare } from "../e2e/rigs/acp/agents.mjs";
import { startModel } from "../e2e/rigs/acp/model.mjs";
import { agent, say, use, write } from "../e2e/rigs/acp/scenarios.mjs";
import { launchBrowser, openTab, see } from "../e2e/rigs/board/browser.mjs";
import { Recording, largePlan } from "../e2e/rigs/board/recording.mjs";
import { PLANRAIL, serve, serveRecording } from "../e2e/rigs/board/serve.mjs";
import { until } from "../e2e/rigs/openclaw/util.mjs";

const ROUNDS = Number(process.env.ROUNDS ?? 20);
const [STARTS, DRAWINGS, LARGE] = [5, 5, 500];
const TAP = join(import.meta.dirname, "../e2e/rigs/board/tap.mjs");
const RELAY = join(import.meta.dirname, "../e2e/rigs/board/relay.mjs");

const CLIENTS = {
  board: {
    command: [PLANRAIL, "acp", "--no-open", "--port", "0", "--", "node", TAP, "--acp"],
    prompt: "#prompt",
    pill: "#pill",
    dialog: "dialog",
    steps: "dialog [data-step]",
    step: (id, state) => `dialog [data-step=${id}]${state}`,
    is: (state) => `[data-state=${state}]`,
    // A wholly new list is another plan, and the dialog stays on the one before.
    large: `#pill:has-text("0/${LARGE}")`,
    targets: { ready: 100, event: 100, memory: 30, drawing: 300 },
  },
  "Web Shell": {
    command: ["qwen", "serve", "--port", "0"],
    prompt: "[contenteditable=true]",
    pill: "[aria-label='Current tasks'] button",
    dialog: "[role=dialog]",
    steps: "[role=dialog] [data-plan-node-id]",
    step: (id, state) => `[role=dialog] article${state}:has([data-plan-node-id=${id}])`,
    is: (state) => `[data-status=${state}]`,
    large: `[role=dialog] [data-plan-node-id=n${LARGE - 1}]`,
    targets: {},
  },
};

const report = (work, value, unit, target) => console.log(JSON.stringify({ work, value: Math.round(value), unit, target }));
const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];

/** The model's script, whose replies each wait to be released, and the events that they cause, in order. */
function session(client) {
  const rows = Array.from({ length: ROUNDS + 1 }, (_, at) => [`s${at}`, `Step ${at}`, ...(at ? [`s${at - 1}`] : [])]);
  const layered = Array.from({ length: LARGE }, (_, at) => [`n${at}`, `Node ${at}`, ...(at < 20 ? [] : [`n${at - 20}`])]);
  const [main, script, events] = [[write("first", rows, "", "s0")], {}, []];
  const held = (reply, event) => {
    const [asked, released] = [Promise.withResolvers(), Promise.withResolvers()];
    events.push({ ...event, asked: asked.promise, release: released.resolve });
    return { ...reply, after: () => (asked.resolve(), released.promise) };
  };
  for (const [round, [id]] of rows.slice(0, ROUNDS).entries()) {
    const [outer, inner, todo] = ["outer", "inner", "todo"].map((name) => `${name}_${round}_`);
    const running = client.is("running");
    main.push(held(use(agent(outer, id, `Worker ${round}`, `Do ${outer}`)), {
      kind: "subagent start", wire: [outer, '"in_progress"'], shown: { selector: client.step(id, running) },
    }));
    script[`Do ${outer}`] = [held(use(agent(inner, undefined, `Helper ${round}.`, `Do ${inner}`)), {
      kind: "nested subagent", wire: [inner], shown: { selector: client.dialog, text: `Helper ${round}.` },
    })];
    script[`Do ${inner}`] = [held(say("Helped."), {})];
    script[`Do ${outer}`].push(held(say("Worked."), {
      kind: "subagent end", wire: [`"toolCallId":"${outer}"`, '"status":"completed"'], shown: { selector: client.step(id, `:not(${running})`) },
    }));
    const done = rows.slice(0, round + 1).map(([step]) => step).join(" ");
    main.push(held(write(todo, rows, done, `s${round + 1}`), {
      kind: "todo change", wire: [todo, '"plan"'], shown: { selector: client.step(id, client.is("completed")) },
    }));
  }
  main.push(held(write("large", layered, "", "n0"), {}), { after: () => new Promise(() => {}) });
  return { script: { ...script, "Run the plan.": main }, large: events.pop(), events };
}

/** Starts a client, and returns once it has served its page. */
async function start(client, model) {
  // The script that `qwen serve` runs as its agent.
  const env = { QWEN_CLI_ENTRY: TAP };
  const home = prepare("qwen", { url: model.url, env, settings: { permissions: { allow: ["Agent"] } } });
  const [[program, ...args], began] = [client.command, performance.now()];
  const child = spawn(program, args, { cwd: home.cwd, env: home.env, stdio: ["ignore", "pipe", "ignore"] });
  const exit = once(child, "exit");
  let url;
  for await (const line of createInterface(child.stdout)) if ((url = line.match(/http:\/\/127\.0\.0\.1:[1-9]\S*/)?.[0])) break;
  child.stdout.resume();
  const cookie = (await fetch(url, { redirect: "manual" })).headers.get("set-cookie")?.split(";")[0];
  if (cookie) await (await fetch(url.split("?")[0], { headers: { cookie } })).text();
  const stop = async () => {
    child.kill();
    await exit;
    home.remove();
  };
  return { url, pid: child.pid, wire: join(home.home, "wire.jsonl"), took: performance.now() - began, stop };
}

/** Megabytes resident in a process and those under it, without the agent. */
function resident(root) {
  const lines = execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,rss=,args="], { encoding: "utf8" }).trim().split("\n");
  const all = lines.map((line) => line.trim().split(/\s+/)).map(([pid, parent, size, ...args]) => ({ pid, parent, size, args }));
  const under = ({ pid, size }) =>
    all.filter((other) => other.parent === pid && !other.args.includes("--acp")).reduce((sum, child) => sum + under(child), size / 1024);
  return under(all.find(({ pid }) => Number(pid) === root));
}

/** Runs in the page. `window.painted` becomes the time after the first frame with `count` matching elements. */
function watch({ selector, text = "", count = 1 }) {
  const isShown = () => [...document.querySelectorAll(selector)].filter((it) => it.textContent.includes(text)).length >= count;
  if (isShown()) throw new Error(`${selector} is shown before its event`);
  window.painted = new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error(`${selector} ${text} was never shown`)), 60_000);
    const observer = new MutationObserver(() => {
      if (!isShown()) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(Date.now())));
    });
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  });
}

async function measureEvents(page, events, wire) {
  for (const [index, event] of events.entries()) {
    await event.asked;
    // Uneven pauses, so that no event keeps step with a client's polling.
    await sleep(200 + ((index * 137) % 500));
    if (event.kind) await page.evaluate(watch, event.shown);
    event.release();
    if (event.kind) event.painted = await page.evaluate(() => window.painted);
  }
  const sent = readFileSync(wire, "utf8").trim().split("\n").map(JSON.parse);
  const sentAt = (marks) => sent.find(({ text }) => text.includes("session/update") && marks.every((mark) => text.includes(mark))).at;
  return events.filter(({ kind }) => kind).map(({ kind, wire, painted }) => ({ kind, took: painted - sentAt(wire) }));
}

async function measureDrawings(page, client, large) {
  await large.asked;
  large.release();
  await see(page, client.large);
  const times = [];
  while (times.length < DRAWINGS) {
    await page.keyboard.press("Escape");
    await page.locator(client.dialog).waitFor({ state: "detached" });
    await sleep(500);
    await page.evaluate(watch, { selector: client.steps, count: LARGE });
    const open = async (pill) => {
      const began = Date.now();
      pill.click();
      return (await window.painted) - began;
    };
    times.push(await page.locator(client.pill).first().evaluate(open));
  }
  return times;
}

async function measure(browser, name, client) {
  const { script, events, large } = session(client);
  const [model, starts] = [await startModel(script), []];
  let server;
  try {
    while (starts.length < STARTS) {
      await server?.stop();
      server = await start(client, model);
      starts.push(server.took);
    }
    report(`${name}: start to first page`, percentile(starts, 0.5), "ms", client.targets.ready);
    const page = await openTab(browser, server.url);
    await page.locator(client.prompt).first().fill("Run the plan.");
    await page.keyboard.press("Enter");
    await page.locator(client.pill).first().click();
    await see(page, client.steps);
    const times = await measureEvents(page, events, server.wire);
    for (const [kind, group] of Map.groupBy(times, (event) => event.kind)) {
      report(`${name}: ${kind} to pixel, p95`, percentile(group.map(({ took }) => took), 0.95), "ms", client.targets.event);
    }
    report(`${name}: resident after the session`, resident(server.pid), "MB", client.targets.memory);
    const drawings = await measureDrawings(page, client, large);
    report(`${name}: click to ${LARGE} nodes drawn`, percentile(drawings, 0.5), "ms", client.targets.drawing);
    await page.context().close();
  } finally {
    await server?.stop();
    model.close();
  }
}

/** A plan's own page, from the start of navigation, with a third of the steps done and their subagents listed. */
async function measurePageLoad(browser) {
  const board = await serveRecording(largePlan(LARGE));
  try {
    const page = await openTab(browser, board.url.replace("/session", "/"));
    const [url, times] = [board.origin + (await page.locator(".plan-row").getAttribute("href")), []];
    await page.addInitScript(watch, { selector: ".stage[data-own-distance] .step", count: LARGE });
    while (times.length < DRAWINGS) {
      await page.goto(url);
      times.push(await page.evaluate(async () => (await window.painted) - performance.timeOrigin));
      await sleep(500);
    }
    report(`board: page load to ${LARGE} nodes drawn`, percentile(times, 0.5), "ms", CLIENTS.board.targets.drawing);
    await page.context().close();
  } finally {
    await board.stop();
  }
}

const paragraph = (mark) => `The **orders** table has \`14\` columns, and ${"two hold personal data, ".repeat(8)}${mark}\n\n`;

/** For each kind of history: how much a session has of it at first, how it is made, and one more update. */
const HISTORIES = {
  "a streaming reply": {
    least: 40,
    shownIn: "#log",
    add: (session, mark) => session.say(paragraph(mark)),
    update: (session, mark) => session.say(paragraph(mark)),
  },
  "earlier plans": {
    least: 10,
    shownIn: "#todo",
    add: (session, mark) => session.plan(["a", "b", "c"].map((id) => [id, `${id} ${mark}`])).mark("completed", "a", "b", "c"),
    begin: (session) => session.plan([["a", "Go on"]]).spawn("run", "a", "Worker"),
    update: (session, mark) => session.say(` ${mark}`),
    updatedIn: "#log",
  },
  "a subagent's calls": {
    least: 100,
    shownIn: "#detail",
    prepare: (session) => session.plan([["a", "Read all"]]).spawn("run", "a", "Reader"),
    open: (page) => page.locator(".delegated a").click(),
    add: (session, mark) => session.tool("read_file", `Read: ${mark}`, { by: "run", answer: "A line of the file.\n".repeat(1000) }),
    update: (session, mark) => session.tool("read_file", `Read: ${mark}`, { by: "run", answer: "A line of the file.\n".repeat(10) }),
  },
};

/** From Linux, in milliseconds. */
function processorTime(pid) {
  const nanoseconds = (task) => Number(readFileSync(`/proc/${pid}/task/${task}/schedstat`, "utf8").split(" ")[0]);
  return new Map(readdirSync(`/proc/${pid}/task`).map((task) => [task, nanoseconds(task) / 1e6]));
}

/** What one update costs after `count` pieces of history: bytes to the tab, and the processor's time on each side. */
async function measureUpdates(browser, history, count) {
  const [agent, session, updates] = [createServer().listen(0, "127.0.0.1"), new Recording(), 3 * ROUNDS];
  await once(agent, "listening");
  const connected = once(agent, "connection");
  const board = await serve(["acp", "--", "node", RELAY, agent.address().port]);
  try {
    const page = await openTab(browser, board.url);
    await page.locator("#prompt").fill("Go.");
    await page.keyboard.press("Enter");
    const [wire] = await connected;
    history.prepare?.(session);
    for (let at = 1; at <= count; at += 1) history.add(session, `old${at}.`);
    wire.write(session.takeUpdates());
    await history.open?.(page);
    await see(page, history.shownIn, `old${count}.`);
    history.begin?.(session);
    wire.write(session.takeUpdates());
    let bytes = 0;
    page.on("websocket", (socket) => socket.on("framereceived", ({ payload }) => (bytes += Buffer.byteLength(payload))));
    await page.reload();
    await until(() => bytes);
    await sleep(1000);
    const tab = await page.context().newCDPSession(page);
    await tab.send("Performance.enable", { timeDomain: "threadTicks" });
    const tabTime = async () => 1000 * (await tab.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration").value;
    const before = { tab: await tabTime(), board: processorTime(board.pid), bytes };
    for (let at = 1; at <= updates; at += 1) {
      const sent = bytes;
      wire.write(history.update(session, `new${at}.`).takeUpdates());
      do await sleep(50);
      while (bytes === sent);
    }
    const spent = [...processorTime(board.pid)].reduce((sum, [task, time]) => sum + time - (before.board.get(task) ?? 0), 0);
    const cost = { bytes: bytes - before.bytes, "board's time": 1000 * spent, "tab's time": 1000 * ((await tabTime()) - before.tab) };
    await see(page, history.updatedIn ?? history.shownIn, `new${updates}.`);
    await page.context().close();
    return Object.entries(cost).map(([name, total]) => [name, total / updates]);
  } finally {
    await board.stop();
    agent.close();
  }
}

async function measureHistories(browser) {
  for (const [kind, history] of Object.entries(HISTORIES)) {
    const [short, long] = [await measureUpdates(browser, history, history.least), await measureUpdates(browser, history, 10 * history.least)];
    for (const [at, [name, cost]] of long.entries()) {
      report(`board: an update after ${kind}, ${name}`, cost, name === "bytes" ? "B" : "µs");
      report(`board: an update after ${kind}, ${name}, against a tenth of the history`, (100 * cost) / short[at][1], "%", 150);
    }
  }
}

async function measureSessions(browser) {
  for (const [name, client] of Object.entries(CLIENTS)) await measure(browser, name, client);
}

const PARTS = { load: measurePageLoad, history: measureHistories, session: measureSessions };
const browser = await launchBrowser();
try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) await PARTS[name](browser);
} finally {
  await browser.close();
}
