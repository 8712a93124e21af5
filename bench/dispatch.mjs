// What a plan costs on a real gateway: model calls and input tokens, with a scripted agent that does what its prompts say.
import { getEncoding } from "js-tiktoken";
import { calls, coordinator, createStage, itemOf, itemsOf, reports } from "../e2e/openclaw/stage.mjs";
import { call, sleep, startRig } from "../e2e/rigs/openclaw/index.mjs";

/** One agent for each way to run: the default, `dispatch: "agent"`, and with planrail off. */
const AGENTS = { main: {}, stepwise: { dispatch: "agent" }, off: "off" };
const CHATS_EACH = 8;
/** Longer than the turn that begins a plan, during which nothing else starts. */
const STEP_MS = 3000;

const chatOf = (agent, number) => -1005000000000 - 100 * Object.keys(AGENTS).indexOf(agent) - number;
const encoding = getEncoding("o200k_base");
const inputTokens = (requests) => requests.reduce((sum, { body }) => sum + encoding.encode(JSON.stringify([body.messages, body.tools])).length, 0);
const report = (work, value, unit, more) => console.log(JSON.stringify({ work, value, unit, ...more }));

const chain = (ids) => Object.fromEntries([...ids].map((id, place) => [id, place ? [ids[place - 1]] : []]));
const middle = [..."bcdefghijk"];
const GRAPHS = { "a six-step chain": chain("abcdef"), "twelve steps, ten side by side": { a: [], ...Object.fromEntries(middle.map((id) => [id, ["a"]])), l: middle } };
const work = (id) => call("exec", { command: `echo ${id}` });

await using rig = await startRig({
  async install(env, gateway) {
    const peers = (agentId) => Array.from({ length: CHATS_EACH }, (_, n) => ({ agentId, match: { channel: "telegram", peer: { kind: "group", id: String(chatOf(agentId, n)) } } }));
    const entries = Object.fromEntries(Object.keys(AGENTS).map((id) => [id, {}]));
    gateway.configure({ agents: { ownership: "explicit", defaults: { heartbeat: { every: "0m" } }, entries }, bindings: [...Object.keys(AGENTS).flatMap(peers), { agentId: "main", match: { channel: "telegram", accountId: "*" } }] });
    await gateway.planrail("install", "openclaw");
    gateway.configure({ plugins: { entries: { planning: { config: { agents: AGENTS } } } } });
  },
});
rig.home = `${rig.gateway.home}/${process.platform === "darwin" ? "Library/Application Support" : ".local/share"}/planrail`;
const stage = createStage(rig);
const used = { main: 0, stepwise: 0, off: 0 };

/** Plays one request to its answer, and returns the main agent's calls and the workers'. */
async function play(agentId, agent) {
  async function* worker(turn) {
    yield { ...work(itemOf(turn)), delayMs: STEP_MS };
    return yield* reports("done")(turn);
  }
  const scene = stage({ chat: chatOf(agentId, used[agentId]++), agent, worker });
  scene.say("Do the job.");
  await scene.hears(/Final answer/);
  // A turn with no plan need not reach the store, so there is nothing to wait for.
  await (scene.cards().length ? scene.settled() : sleep(STEP_MS));
  return { main: [...scene.requests.filter(({ subagent }) => !subagent), ...scene.questions], workers: scene.requests.filter(({ subagent }) => subagent) };
}

/** The agent does each step itself, one call after another, with no plan. */
const alone = (ids) =>
  async function* () {
    for (const id of ids) yield work(id);
    return "Final answer.";
  };

async function* solo() {
  const tick = (id) => call("plan_write", { title: "Solo", merge: true, items: [{ id, status: "completed" }] });
  yield call("plan_write", { title: "Solo", solo: true, items: itemsOf(chain("abc")) });
  yield calls(call("plan_write", { title: "Solo" }), work("a"));
  yield calls(tick("a"), work("b"));
  yield calls(tick("b"), work("c"));
  yield tick("c");
  return "Final answer.";
}

/** From the answer to a worker's last call to the first call of the next. */
function gaps({ workers }) {
  const firsts = workers.filter(({ step }) => step === 0).slice(1);
  return firsts.map((first) => first.at - workers[workers.indexOf(first) - 1].at).sort((a, b) => a - b);
}

// Each agent's first turn opens its stores.
const [plain, bare] = [await play("main", alone("")), await play("off", alone(""))];
report("a turn with no plan: model calls", plain.main.length, "calls", { floor: bare.main.length, target: bare.main.length });
report("a turn with no plan: added input", inputTokens(plain.main) - inputTokens(bare.main), "tokens", { target: 800 });

const [withSolo, without] = [await play("main", solo), await play("off", alone("abc"))];
report("three small steps, solo: model calls", withSolo.main.length, "calls", { floor: without.main.length, target: without.main.length + 2 });
report("three small steps, solo: input", inputTokens(withSolo.main), "tokens", { floor: inputTokens(without.main) });

for (const [name, steps] of Object.entries(GRAPHS)) {
  const { main: floor } = await play("off", alone(Object.keys(steps)));
  for (const [way, agentId] of [["auto", "main"], ["agent", "stepwise"]]) {
    const run = await play(agentId, coordinator(name, steps));
    report(`${name}, ${way}: main agent's calls`, run.main.length, "calls", { floor: floor.length, target: way === "auto" ? 5 : undefined });
    report(`${name}, ${way}: main agent's input`, inputTokens(run.main), "tokens", { floor: inputTokens(floor) });
    report(`${name}, ${way}: input with the workers'`, inputTokens([...run.main, ...run.workers]), "tokens");
    if (!name.includes("chain")) continue;
    const times = gaps(run);
    report(`${name}, ${way}: from a worker's end to the next one's first call, median`, times[times.length >> 1], "ms", { target: way === "auto" ? 1000 : undefined });
    report(`${name}, ${way}: the same, longest`, times.at(-1), "ms");
  }
}
