// The sidecar as the shim sees it. `BENCH_LONG=1` keeps up the load for ten minutes. Memory is read from Linux's /proc.
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { Host, accepted, sleep, startTelegram, steps } from "../e2e/rigs/sidecar/index.mjs";
import { ENCODINGS, TOKEN_LIMIT, tokensWithNoPlan } from "../e2e/rigs/sidecar/tokens.mjs";

const ITEMS = 8;
const CHAT_LATENCY_MS = 300;
const EVENTS_A_SECOND = 10_000;

const report = (work, value, unit, more) => console.log(JSON.stringify({ work, value, unit, ...more }));
const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];
const range = (count) => Array.from({ length: count }, (_, n) => n + 1);

/** The median milliseconds of each kind of call. The kinds take turns in short runs, so that all meet the same noise. */
async function medians(calls, { rounds = 60, run = 50 } = {}) {
  const times = calls.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [kind, call] of calls.entries()) {
      for (let n = 0; n < run; n++) {
        const start = performance.now();
        const answer = await call(round * run + n);
        times[kind].push(performance.now() - start);
        await accepted(answer ?? {});
      }
    }
  }
  return times.map((kind) => percentile(kind, 0.5));
}

/** Sessions with one open plan each. Every write moves its plan on, so every write is a commit and a change of card. */
async function withPlans(host, count) {
  const chats = range(count).map((id) => host.chat(id));
  const lists = range(ITEMS - 1).map((done) => steps("Quarterly report", ITEMS, done));
  for (const chat of chats) {
    await accepted(chat.prompt());
    await accepted(chat.write(steps("Quarterly report", ITEMS)));
  }
  const write = (n) => chats[n % count].write(lists[Math.floor(n / count) % lists.length]);
  return { chats, write, prompt: (n) => chats[n % count].prompt() };
}

/** One row, as large as the stored plan, rewritten under the store's own journal settings. */
function bareCommit(host, resources) {
  using store = new DatabaseSync(host.file, { timeout: 5000 });
  const { doc } = store.prepare("SELECT doc || (SELECT group_concat(doc) FROM items WHERE plan = plans.id) AS doc FROM plans").get();
  const bare = resources.use(new DatabaseSync(join(host.folder, "bare.db")));
  bare.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; CREATE TABLE one (doc); INSERT INTO one VALUES ('')");
  const update = bare.prepare("UPDATE one SET doc = ?");
  return (n) => void update.run(`${n} ${doc}`);
}

async function calls(telegram) {
  await using echo = new Host().start({ launch: "exec cat" });
  const echoed = await withPlans(echo, 1);
  for (const count of [1, 10, 100]) {
    await using host = new Host().start({ telegram });
    using resources = new DisposableStack();
    const { write, prompt } = await withPlans(host, count);
    const times = await medians([write, echoed.write, bareCommit(host, resources), prompt, echoed.prompt]);
    const [floor, plans] = [times[1] + times[2], count === 1 ? "1 active plan" : `${count} active plans`];
    report(`plan_write, ${plans}`, times[0], "ms", { floor, target: Math.min(1, 2 * floor) });
    report(`building the prompt, ${plans}`, times[3], "ms", { floor: times[4], target: 1 });
  }
}

async function hooks(telegram) {
  await using echo = new Host().start({ launch: "exec cat" });
  await using host = new Host().start({ telegram });
  const [chat] = (await withPlans(host, 1)).chats;
  const { child } = await chat.spawn("s1");
  const before = (n) => ({ beforeTool: { run: child, call: { id: `call-${n % 4}`, name: "read" } } });
  const [asked, echoed] = await medians([(n) => chat.ask(before(n), child), (n) => echo.chat(1).ask(before(n), child)]);
  report("the hook before a tool call, which can refuse it", asked, "ms", { floor: echoed });

  const after = (n) => ({ afterTool: { call: { id: `call-${n}`, name: "read" }, failed: false, private: false } });
  host.process.kill("SIGSTOP");
  const [told, encoded] = await medians([(n) => chat.tell(after(n), child), (n) => void JSON.stringify(after(n))]);
  host.process.kill("SIGCONT");
  report("a hook that only observes, with the sidecar frozen", told, "ms", { floor: encoded });
}

/** A store of `count` finished plans, each with its session, history and card. They are copies of a real one. */
async function filled(count) {
  const host = new Host().start();
  const chat = host.chat(9_000_000);
  await accepted(chat.prompt());
  for (const done of [0, ITEMS / 2, ITEMS]) await accepted(chat.write(steps("An old report", ITEMS, done)));
  await chat.reply("Here is the report.");
  await host.sidecar.stop();
  using store = new DatabaseSync(host.file);
  store.exec(`
    CREATE TEMP TABLE copies AS WITH RECURSIVE numbers (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${count})
      SELECT n, lower(hex(randomblob(6))) AS new_id, 'agent:main:telegram:direct:' || n || '0001' AS new_key FROM numbers;
    UPDATE cards SET sent = changes;
    UPDATE sessions SET busy = 0;
    INSERT INTO plans (id, session, title, urgency, created_order, updated_order, version, doc)
      SELECT new_id, new_key, title, urgency, created_order - n, updated_order - n, version + n, doc FROM copies, plans;
    INSERT INTO items SELECT new_id, id, follows, doc FROM copies, items;
    INSERT INTO history (plan, at, fact) SELECT new_id, at, fact FROM copies, history;
    INSERT INTO cards (plan, changes, sent, doc) SELECT new_id, changes, sent, doc FROM copies, cards;
    INSERT INTO sessions (key, busy, updated_at, doc) SELECT new_key, busy, updated_at, doc FROM copies, sessions;
    PRAGMA wal_checkpoint(TRUNCATE)`);
  return host;
}

async function startTime(host, options) {
  const start = performance.now();
  await accepted(host.start(options).chat(1).ask({ runs: [] }));
  const took = performance.now() - start;
  await host.sidecar.stop();
  return took;
}

async function largeStore(telegram) {
  await using few = await filled(10);
  await using many = await filled(100_000);
  await using echo = new Host();
  const starts = [[], []];
  for (let n = 0; n < 21; n++) {
    starts[0].push(await startTime(many, { telegram }));
    starts[1].push(await startTime(echo, { launch: "exec cat" }));
  }
  report("from start to first answer, 100,000 stored plans", percentile(starts[0], 0.5), "ms", { floor: percentile(starts[1], 0.5), target: 50 });

  const sides = [];
  for (const host of [few, many]) sides.push({ host, ...(await withPlans(host.start({ telegram }), 10)) });
  const newPlan = async (chat) => (await accepted(chat.prompt()), chat.write(steps("A new report", ITEMS)));
  const kinds = [
    ["plan_write", (side) => side.write],
    ["building the prompt", (side) => side.prompt],
    ["a session's first turn and plan", (side) => (n) => newPlan(side.host.chat(100 + n)), { rounds: 30, run: 10 }],
  ];
  for (const [work, call, size] of kinds) {
    const [floor, value] = await medians(sides.map(call), size);
    report(`${work}, 100,000 stored plans`, value, "ms", { floor, target: 1.2 * floor });
  }
}

async function load(telegram) {
  const seconds = process.env.BENCH_LONG ? 600 : 30;
  await using host = new Host().start({ telegram });
  const workers = [];
  for (const chat of (await withPlans(host, 1000)).chats) {
    workers.push({ chat, ...(await chat.spawn("s1")) });
    await chat.reply("NO_REPLY");
  }
  let sent = 0;
  /** Two events: before the call and after it. */
  function callTool() {
    const { chat, child } = workers[sent++ % workers.length];
    return accepted(chat.callTool(sent % 3 ? "read" : "exec", child));
  }

  const [waits, sizes, start] = [[], [], performance.now()];
  const dueAt = (call) => start + (call * 2 * 1000) / EVENTS_A_SECOND;
  const total = (seconds * EVENTS_A_SECOND) / 2;
  while (waits.length < total) {
    // A wait is counted from when its call was due, so a sender that falls behind hides nothing.
    for (let due; sent < total && (due = dueAt(sent)) <= performance.now(); ) callTool().then(() => waits.push(performance.now() - due));
    if (performance.now() - start > sizes.length * 1000) sizes.push(host.megabytes("VmRSS"));
    await sleep(1);
  }
  const work = `1,000 active plans, 10,000 events a second for ${seconds} s`;
  report(`${work}: wait for an answer, median`, percentile(waits, 0.5), "ms");
  report(`${work}: wait for an answer, 99th percentile`, percentile(waits, 0.99), "ms");
  report(`${work}: peak memory`, host.megabytes("VmHWM"), "MB", { target: 64 });
  report(`${work}: memory at the end`, sizes.at(-1), "MB", { floor: sizes[sizes.length >> 1], target: sizes[sizes.length >> 1] + 1 });

  const [flood, before] = [performance.now(), sent];
  await Promise.all(range(100).map(async () => {
    while (performance.now() - flood < 3000) await callTool();
  }));
  report("1,000 active plans: as many events as it takes", (2000 * (sent - before)) / (performance.now() - flood), "events/s", { target: EVENTS_A_SECOND });
}

async function idle(telegram) {
  const SECONDS = 10;
  await using host = new Host().start({ telegram });
  await host.ready();
  const tasks = `/proc/${host.process.pid}/task`;
  // Nanoseconds on a processor, nanoseconds waiting for one, and how many times it got one.
  const total = (column) => readdirSync(tasks).reduce((sum, id) => sum + Number(readFileSync(`${tasks}/${id}/schedstat`, "utf8").split(" ")[column]), 0);
  await sleep(1000);
  const [busy, wakeUps] = [total(0), total(2)];
  await sleep(SECONDS * 1000);
  report("idle: memory", host.megabytes("VmRSS"), "MB", { target: 15 });
  report("idle: wake-ups in a second", (total(2) - wakeUps) / SECONDS, "times");
  report("idle: processor time in a second", (total(0) - busy) / SECONDS / 1e6, "ms");
}

async function tokens() {
  await using host = new Host().start();
  for (const encoding of ENCODINGS) {
    report(`added to a turn with no plan, ${encoding}`, await tokensWithNoPlan(host.chat(1), encoding), "tokens", { target: TOKEN_LIMIT });
  }
}

const parts = { calls, hooks, largeStore, load, idle, tokens };
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts)) {
  const telegram = await startTelegram({ latencyMs: CHAT_LATENCY_MS });
  await parts[name](telegram).finally(telegram.close);
}
