// The store on a bad day: plan_write says what is wrong, nothing is overwritten, and the agent's calls go ahead.
import assert from "node:assert/strict";
import { chmodSync, copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { describe, test } from "node:test";
import { Host, accepted, steps, until } from "../rigs/sidecar/index.mjs";

/** A stopped host whose store holds one finished plan. */
async function withOnePlan() {
  const host = new Host().start();
  const chat = host.chat(1);
  await accepted(chat.prompt());
  await accepted(chat.write(steps("Kept", 2, 2)));
  await chat.reply("Both are done.");
  await host.sidecar.stop();
  return host;
}

const titles = async (host) => (await host.plans()).map(({ title }) => title);

/** With no plan a spawn is refused, but not while no plan can be written. */
async function assertFault(host, message) {
  const chat = host.chat(2);
  await chat.prompt();
  assert.match((await chat.write(steps("Lost", 3))).error, message);
  for (const tool of ["exec", "sessions_spawn"]) assert.equal((await chat.callTool(tool)).refusal, undefined, tool);
}

async function assertRecovers(host) {
  await host.ready();
  const chat = host.chat(3);
  await accepted(chat.prompt());
  assert.match((await chat.callTool("sessions_spawn")).refusal, /plan_write first/);
  await accepted(chat.write(steps("New", 3)));
  assert.deepEqual(await titles(host), ["Kept", "New"]);
}

describe("a store that is", { concurrency: true }, () => {
  test("damaged", async () => {
    await using host = await withOnePlan();
    const sound = readFileSync(host.file);
    const damaged = Buffer.from(sound).fill("x", 0, 100);
    writeFileSync(host.file, damaged);
    await assertFault(host.start(), /planrail\.db is damaged.*Restore a backup/);
    assert.deepEqual(readFileSync(host.file), damaged);
    writeFileSync(host.file, sound);
    await assertRecovers(host);
  });

  test("newer, whether the sidecar runs already or starts later", async () => {
    await using host = await withOnePlan();
    await host.start().ready();
    {
      using store = new DatabaseSync(host.file, { timeout: 60_000 });
      store.exec("PRAGMA user_version = 1000");
      await assertFault(host, /newer planrail.*Upgrade/);
      await host.sidecar.stop();
      assert.deepEqual(store.prepare("SELECT title FROM plans").all().map(({ title }) => title), ["Kept"]);
    }
    const before = readFileSync(host.file);
    await assertFault(host.start(), /newer planrail.*Upgrade/);
    assert.deepEqual(readFileSync(host.file), before);
  });

  test("removed under the sidecar", async () => {
    await using host = await withOnePlan();
    const chat = host.start().chat(2);
    await accepted(chat.prompt());
    await accepted(chat.write(steps("Report", 3)));
    rmSync(host.home, { recursive: true });
    // A write that builds on the old file may be refused once.
    const write = () => chat.write(steps("Report", 3, 1));
    if ((await write()).error) await accepted(write());
    assert.deepEqual((await host.plans()).map(({ title, items }) => [title, items[0].status]), [["Report", "completed"]]);
  });

  test("restored from a backup under the sidecar", async () => {
    await using host = await withOnePlan();
    const [chat, backup] = [host.start().chat(2), join(host.folder, "backup.db")];
    await host.planrail("backup", backup);
    await accepted(chat.prompt());
    await accepted(chat.write(steps("Lost", 3)));
    copyFileSync(backup, host.file);
    assert.deepEqual(await titles(host), ["Kept"]);
    await assertRecovers(host);
    await host.sidecar.stop();
    using store = new DatabaseSync(host.file);
    assert.equal(store.prepare("PRAGMA integrity_check").get().integrity_check, "ok");
  });

  test("read-only", async () => {
    await using host = await withOnePlan();
    const before = readFileSync(host.file);
    chmodSync(host.file, 0o400);
    chmodSync(host.home, 0o500);
    // Root obeys permissions only once it has given up the right not to.
    host.start({ launch: `exec ${process.getuid() ? "" : "setpriv --bounding-set=-dac_override"} "$@"` });
    await assertFault(host, /Fix its permissions/);
    assert.deepEqual(readFileSync(host.file), before);
    chmodSync(host.file, 0o600);
    chmodSync(host.home, 0o700);
    await assertRecovers(host);
  });

  test("locked", async () => {
    await using host = await withOnePlan();
    await host.start().ready();
    using store = new DatabaseSync(host.file, { timeout: 60_000 });
    store.exec("BEGIN IMMEDIATE");
    await assertFault(host, /held by another program/);
    store.exec("ROLLBACK");
    await assertRecovers(host);
  });

  // A limit on file size makes the kernel refuse a write part-way, as a full disk does, and needs no mount.
  test("full", async () => {
    await using host = await withOnePlan();
    const chat = host.start({ launch: `trap '' XFSZ; ulimit -f 1024; exec "$@"` }).chat(4);
    const taken = ["Kept"];
    await until(async () => {
      const title = `Plan ${taken.length}`;
      return (await chat.write(steps(title, 3))).error ?? void taken.push(title);
    }, { everyMs: 2 });
    // A write that is smaller than a plan may still fit.
    await until(async () => (await host.chat(5).callTool("sessions_spawn")).error, { everyMs: 2 });
    await assertFault(host, /free space/);
    await host.sidecar.stop();
    assert.deepEqual(await titles(host), taken);
    await accepted(host.start().chat(2).write(steps("New", 3)));
  });
});
