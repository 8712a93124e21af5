// The session's page on recordings: what can be read there, and what an update costs.
import assert from "node:assert/strict";
import { test } from "node:test";
import { see } from "../rigs/board/browser.mjs";
import { Recording } from "../rigs/board/recording.mjs";
import { useRecordings } from "../rigs/board/replays.mjs";

const { open } = useRecordings();

test("an edit's request has a verb, and a tool's output is plain and keeps its end", async (t) => {
  const printed = `${"ok\n".repeat(20_000)}\u001b[31mError\u001b[0m in __init__.py`;
  const edit = { kind: "edit", title: "notes.txt: CSV => TSV", content: [{ type: "diff", path: "/shop/notes.txt", oldText: "CSV", newText: "TSV" }] };
  const page = await open(t, new Recording().prompt("Go").tool("run_shell_command", "make", { answer: printed }).request(edit));
  assert.equal(await page.locator(".request h2").textContent(), "Edit notes.txt");
  assert.match(await page.locator("#log .output").textContent(), /\nError in __init__\.py$/);
});

test("earlier entries come above the text being read, and leave it in place", async (t) => {
  const recording = new Recording();
  for (let turn = 0; turn < 160; turn += 1) recording.prompt(`Question ${turn}`).say(`Answer ${turn}`).endTurn();
  const page = await open(t, recording);
  const earlier = page.getByRole("link", { name: "Show earlier" });
  await earlier.scrollIntoViewIfNeeded();
  // From here on the log keeps this page, however it grows.
  await page.waitForURL(/page=3/);
  const top = async () => (await page.locator("#said-200").boundingBox()).y;
  const before = await top();
  await earlier.click();
  await page.locator("#said-0").waitFor({ state: "attached" });
  assert.ok(Math.abs((await top()) - before) < 1);
});

test("a streaming reply does not send itself again with each piece", async (t) => {
  const recording = new Recording().prompt("Write a lot").wait(2);
  for (let piece = 0; piece < 40; piece += 1) recording.say(`${"A long line of words. ".repeat(115)}\n\n`).wait(0.03);
  const page = await open(t, recording.say("The end."), { args: ["--speed", "1"] });
  let bytes = 0;
  page.on("websocket", (socket) => socket.on("framereceived", ({ payload }) => (bytes += payload.length)));
  await page.reload();
  await see(page, ".reply", "The end.");
  assert.ok(bytes < 200_000, `${bytes} bytes for a reply of 100 KB`);
});
