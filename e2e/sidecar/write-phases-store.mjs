// Writes a store with a plan in every phase, which every later release must carry on. Needs `faketime`, to let days pass.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { Host, RELEASES, accepted, startTelegram, steps, until } from "../rigs/sidecar/index.mjs";

const telegram = await startTelegram();
await using host = new Host();
const standing = async (title) => (await host.plans()).find((plan) => plan.title === title).standing;

/** Runs a sidecar whose clock is `minutes` behind. */
async function earlier(minutes, work, settings) {
  await host.start({ telegram, settings, launch: `exec faketime --exclude-monotonic -f -${minutes}m "$@"` }).ready();
  await work();
  await host.sidecar.stop();
}

/** Each plan has a chat of its own, and the name of its phase as its title. */
async function begin(id, title, more) {
  const chat = host.chat(id);
  const { items } = steps(title, 3, 1);
  items[1].status = "pending";
  items[2].blockedBy = ["s2"];
  await accepted(chat.prompt("Check the figures."));
  await accepted(chat.write({ title, items, ...more }));
  await telegram.waitFor(new RegExp(title));
  return chat;
}

const command = (chat, line) => accepted(chat.ask({ command: { sender: { channel: "telegram", id: `${chat.id}` }, arguments: line } }));

await earlier(3 * 24 * 60, async () => (await begin(1, "interrupted")).reply("NO_REPLY"));
await earlier(120, async () => (await begin(2, "stalled")).reply("NO_REPLY"));
// No wake is answered, until planrail gives up.
for (let minutes = 110; (await standing("stalled")) !== "stalled"; minutes -= 10) {
  assert.ok(minutes > 0);
  await earlier(minutes, () => accepted(host.chat(2).ask({ runs: [] })));
}
await earlier(0, async () => (await begin(3, "proposed")).reply("Press Start."), { confirmationGate: "approve" });
await earlier(0, async () => {
  await (await begin(4, "waiting", { waitingFor: "May I drop the table?" })).reply("May I drop the table?");
  for (const [id, title, line] of [[5, "open"], [6, "paused", "pause"], [7, "stopped", "cancel"]]) {
    const chat = await begin(id, title);
    const worker = await chat.spawn("s2");
    await chat.reply("NO_REPLY");
    if (line) await command(chat, line);
    if (line === "cancel") await accepted(chat.ask({ runs: [Object.assign(worker, { status: "cancelled" })] }));
  }
  const cleared = await begin(8, "cleared");
  await accepted(cleared.write({ title: "cleared", items: [] }));
  await cleared.reply("That is not needed after all.");
  using store = new DatabaseSync(host.file, { timeout: 5000 });
  await until(() => !store.prepare("SELECT 1 FROM cards WHERE changes > sent").get());
});
await telegram.close();

const old = join(host.folder, "old");
mkdirSync(old);
const { items } = steps("dormant", 3, 1);
writeFileSync(join(old, "a.plan.json"), JSON.stringify({ version: "1", sessionId: "session-9", title: "dormant", updatedAt: Date.now(), items }));
await host.planrail("import", old);

const file = join(RELEASES, "phases", `${(await host.planrail("--version")).trim().split(" ")[1]}.db`);
mkdirSync(join(RELEASES, "phases"), { recursive: true });
using store = new DatabaseSync(host.file);
store.prepare("VACUUM INTO ?").run(file);
console.log(file);
