// Who gets in, and that an agent's text stays text.
import assert from "node:assert/strict";
import { request } from "node:http";
import { after, before, test } from "node:test";
import { launchBrowser, openTab, see } from "../rigs/board/browser.mjs";
import { Recording } from "../rigs/board/recording.mjs";
import { serveRecording } from "../rigs/board/serve.mjs";
import { serve as serveOther } from "../rigs/openclaw/util.mjs";

const MARKUP = `"'><img src=x onerror=alert(1) class=injected><script>alert(2)</script><!--#app--></textarea>`;
const text = (field) => `${field} ${MARKUP}`;
const visits = [];
let browser, board, other, page, cookie;

before(async () => {
  other = await serveOther((request, response) => {
    visits.push(request.url);
    response.writeHead(200, { "content-type": "text/html" }).end("<title>Another site</title>");
  });
  const markdown = (field) => `${text(field)}\n\n[link](javascript:alert(3)) ![picture](${other.url}/picture.png)`;
  const [id, run] = [text("id"), text("run")];
  const plan = (field) => ({ kind: "switch_mode", rawInput: { plan: markdown(field) } });
  const edit = { type: "diff", path: text("path"), oldText: text("old"), newText: text("new") };
  const questions = [{ question: text("question"), options: [{ label: text("label"), description: text("hint") }] }];
  const recording = new Recording({ agent: text("agent"), folder: text("folder") })
    .prompt(text("prompt"))
    .think(markdown("thought"))
    .say(markdown("reply"))
    .tool("glob", text("call"), { input: { [text("name")]: text("value") }, answer: text("answer") })
    .plan([[id, text("content")], ["b", "Second", id]])
    .spawn(run, id, text("description"), { prompt: text("brief") })
    .say(markdown("streamed"), run)
    .tool(text("tool"), text("step"), { by: run, answer: text("output") })
    .finish(run, markdown("result"), { status: "failed" })
    .request(plan("rejected"), { answer: "no" })
    .request(plan("plan"), { names: [text("yes"), text("no")] })
    .request({ title: text("request"), content: [edit] })
    .request({ _meta: { qwenQuestions: questions } });
  [browser, board] = await Promise.all([launchBrowser(), serveRecording(recording)]);
  page = await openTab(browser, board.url);
  cookie = (await page.context().cookies()).map(({ name, value }) => `${name}=${value}`).join("; ");
});

after(() => Promise.all([browser?.close(), board?.stop(), other?.close()]));

/** The board's answer to one request. Unlike `fetch`, it can set Host. */
const ask = (method, path, headers = {}) =>
  new Promise((resolve, reject) => {
    const sent = request(board.origin + path, { method, headers, agent: false }, (response) => resolve(response.destroy()));
    sent.on("upgrade", (response) => resolve(response.destroy())).on("error", reject).end();
  });

async function assertShownAsText(...fields) {
  const shown = await page.locator("body").textContent();
  assert.deepEqual(fields.filter((field) => !shown.includes(`${field} "'><img src=x`)), []);
  assert.equal(await page.locator("body :is(.injected, script, img:not(.brand img), [href^=javascript])").count(), 0);
  assert.deepEqual([page.faults, visits], [[], []]);
}

test("script-like text in every field is shown as written, in a document and in a patch", async () => {
  const inLog = ["agent", "folder", "prompt", "thought", "reply", "call", "name", "value", "answer", "description"];
  const inRequests = ["rejected", "plan", "yes", "no", "request", "path", "old", "new", "question", "label", "hint"];
  await assertShownAsText(...inLog, ...inRequests, "content");
  await page.locator(".delegated a").click();
  const inDialog = ["id", "brief", "streamed", "step", "output", "result"];
  await see(page, "#detail");
  await assertShownAsText(...inDialog);
  await page.reload();
  await assertShownAsText(...inDialog);
  await page.getByText("Open as a page").click();
  await see(page, "#revisions");
  await assertShownAsText("prompt", "content", "description");
  const picture = await (await page.request.get(`${page.url()}/export/svg`)).text();
  const elements = await page.evaluate(
    (svg) => [...new DOMParser().parseFromString(svg, "image/svg+xml").querySelectorAll("*")].map((it) => it.localName),
    picture,
  );
  assert.deepEqual(new Set(elements), new Set(["svg", "title", "rect", "text", "g", "path"]));
  await page.goto(`${board.origin}/?${new URLSearchParams({ q: MARKUP.slice(0, 40) })}`);
  await assertShownAsText("prompt");
});

const ROUTES = [
  ...["/", "/session", "/plans/a", "/plans/a/export/svg", "/assets/board.js", "/nowhere"].map((path) => ["GET", path]),
  ...["/plans/a/press", "/session/prompt", "/session/cancel", "/session/mode", "/session/requests/1"].map((path) => ["POST", path]),
];

test("the token becomes a cookie that scripts cannot read, and leaves the URL", async () => {
  const { headers } = await ask("GET", board.url.slice(board.origin.length));
  assert.equal(headers.location, "/session");
  assert.match(headers["set-cookie"][0], /HttpOnly/);
  assert.match(headers["content-security-policy"], /default-src 'none'; script-src 'self';/);
});

test("every route needs the token, the board's own Host and its own Origin", async () => {
  for (const [method, path] of ROUTES) {
    const answers = await Promise.all([
      ask(method, path),
      ask(method, path, { accept: "text/event-stream" }),
      ask(method, `${path}?token=0`, { cookie: `${cookie}0` }),
      ask(method, path, { cookie, host: "board.invalid" }),
      ask(method, path, { cookie, origin: other.url }),
      ask(method, path, { cookie, origin: "null" }),
    ]);
    assert.deepEqual(answers.map(({ statusCode }) => statusCode), [401, 401, 401, 403, 403, 403], path);
    const { statusCode } = await ask(method, path, { cookie, origin: board.origin });
    assert.ok(statusCode !== 401 && statusCode !== 403, path);
  }
});

test("so does a WebSocket", async () => {
  const upgrade = { connection: "upgrade", upgrade: "websocket", "sec-websocket-version": "13", "sec-websocket-key": btoa("sixteen bytes ok") };
  const tries = [{ origin: board.origin }, { cookie, origin: other.url }, { cookie, origin: "null" }, { cookie, origin: board.origin }];
  const answers = await Promise.all(tries.map((headers) => ask("GET", "/session", { ...upgrade, ...headers })));
  assert.deepEqual(answers.map(({ statusCode }) => statusCode), [401, 403, 403, 101]);
});

test("a page on another port, which shares the cookie, cannot post to the board", async () => {
  const stranger = await page.context().newPage();
  await stranger.goto(other.url);
  const action = `${board.origin}/session/cancel`;
  await stranger.setContent(`<form method="post" action="${action}"><button>Go</button></form>`);
  const [response] = await Promise.all([stranger.waitForResponse(action), stranger.getByRole("button").click()]);
  assert.equal(response.status(), 403);
});
