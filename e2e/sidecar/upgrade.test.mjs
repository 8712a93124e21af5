// A gateway that is upgraded in the middle of a plan goes on with the same card.
import assert from "node:assert/strict";
import { cpSync, globSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Host, RELEASES, accepted, startTelegram } from "../rigs/sidecar/index.mjs";

const stores = globSync("*.db", { cwd: RELEASES });
assert.ok(stores.length);

for (const store of stores) {
  test(`the card in ${store} is edited to its end`, async (t) => {
    const telegram = await startTelegram();
    t.after(telegram.close);
    // The chat as it was: the card is the bot's first message.
    await fetch(`${telegram.url}/bot${telegram.token}/sendMessage?chat_id=1001&text=November+report`);
    await using host = new Host();
    cpSync(join(RELEASES, store), host.file);
    const chat = host.start({ telegram }).chat(1001);
    await telegram.waitFor(/Interrupted/);
    assert.match(await accepted(chat.prompt("Go on.")), /November report/);
    const items = ["bills", "rates", "report"].map((id) => ({ id, status: "completed" }));
    await accepted(chat.write({ title: "November report", items }));
    assert.equal(await telegram.waitFor(/November report[^]*3\/3/), telegram.messages[0]);
  });
}
