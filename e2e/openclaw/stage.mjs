// Many conversations on one gateway. Each has a chat of its own, and a tag by which the model finds its script.
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { FORUM, USER, call, until } from "../rigs/openclaw/index.mjs";

/** Groups that are bound to agents with other settings than the defaults. */
export const GROUP_OF = { approving: -1003000000001, delegating: -1003000000002, coder: -1003000000003, off: -1003000000005, checker: -1003000000006, shellless: -1003000000007 };
/** Groups whose agent spawns every step itself. */
export const STEPWISE = [-1003000000021, -1003000000022, -1003000000023, -1003000000024];

/** A member of any group, who is no owner. */
export const MEMBER = 777;
/** Groups that deny `exec` to all, and `write` to that member too. */
export const GUARDED = [-1003000000011, -1003000000012, -1003000000013];
const guard = { requireMention: false, tools: { deny: ["exec"] }, toolsBySender: { [`id:${MEMBER}`]: { deny: ["exec", "write"] } } };

/** The forum topic of an agent that has no message tool, and whose heartbeats are isolated and in quiet hours. */
export const MUTE_TOPIC = 9;

/**
 * A message that stalls in the gateway before its turn is tried again after five minutes, with no word in the chat.
 * A scene waits longer than that.
 */
const PATIENCE_MS = Number(process.env.RIG_PATIENCE_MS ?? 420_000);
/** A gateway that drops one message more often than this is broken, and waiting for it would only hide that. */
const MAX_RESENDS = 5;

const hourFromNow = (hours) => `${String((new Date().getUTCHours() + hours) % 24).padStart(2, "0")}:00`;

/** The first bot's token is a secret reference, and the second's is in a file. */
export const configWith = (tokenFile) => ({
  // With no channel in its name, a heartbeat can pass for this owner.
  commands: { ownerAllowFrom: [String(USER)] },
  // With many agents starting at once, the gateway can freeze for five seconds while its worker plans the pruning of old
  // sessions, and then lose its state store until a restart. In this mode that worker is not started.
  session: { maintenance: { mode: "warn" } },
  channels: {
    telegram: {
      botToken: undefined,
      accounts: { default: { botToken: { source: "env", provider: "default", id: "FIRST_BOT" } }, second: { tokenFile, dmPolicy: "pairing" } },
      groups: { [FORUM]: { requireMention: false, topics: { [MUTE_TOPIC]: { agentId: "mute" } } }, ...Object.fromEntries(GUARDED.map((id) => [id, guard])) },
    },
  },
  agents: {
    ownership: "explicit",
    defaults: { maxConcurrent: 8, heartbeat: { every: "0m" }, subagents: { maxConcurrent: 16 } },
    entries: {
      main: {},
      approving: {},
      delegating: { subagents: { allowAgents: ["helper"] } },
      helper: {},
      stepwise: {},
      coder: { tools: { codeMode: true } },
      checker: { tools: { codeMode: true } },
      shellless: { tools: { deny: ["exec", "process"] } },
      mute: {
        tools: { deny: ["message"] },
        heartbeat: { every: "30m", isolatedSession: true, target: "telegram", to: "1003", activeHours: { start: hourFromNow(6), end: hourFromNow(7), timezone: "UTC" } },
      },
      off: {},
    },
  },
  bindings: [
    ...[...Object.entries(GROUP_OF), ...STEPWISE.map((id) => ["stepwise", id])].map(([agentId, id]) => ({ agentId, match: { channel: "telegram", peer: { kind: "group", id: String(id) } } })),
    { agentId: "helper", match: { channel: "telegram", accountId: "second" } },
    { agentId: "main", match: { channel: "telegram", accountId: "*" } },
  ],
});

export const settings = {
  agents: { approving: { confirmationGate: "approve", maxAttempts: 1 }, delegating: { coordinatorMode: false }, stepwise: { dispatch: "agent" }, helper: { dispatch: "agent" }, off: "off" },
};

/**
 * A turn's script is an async generator: it yields tool calls, gets their results, and returns its reply.
 * `agent` plays the main agent's turns, and `worker` the subagents'. `judge` answers planrail's question, and by default gives no label.
 */
export function createStage(rig) {
  const scenes = new Map();
  rig.model.script = async (request) => {
    // A chat that is used twice quotes its earlier scene.
    const numbers = [...request.history.matchAll(/#scene(\d+)/g)].map(([, number]) => Number(number));
    const tag = `#scene${Math.max(...numbers)}`;
    const scene = scenes.get(tag);
    if (!scene) return "NO_REPLY";
    if (request.prompt.includes("Choose the first label that fits")) {
      scene.questions.push(request);
      return scene.judge(request);
    }
    scene.requests.push(request);
    const actor = request.subagent ? `${request.task?.split("\n")[0]} ${itemOf(request)}` : "main";
    if (request.step === 0) {
      const turn = { ...request, scene, tag, byPerson: !request.subagent && scene.unanswered.some((text) => request.prompt.includes(text)) };
      if (turn.byPerson) scene.unanswered = [];
      (request.subagent ? scene.workerTurns : scene.turns).push(turn);
      scene.running.set(actor, { script: (request.subagent ? scene.worker : scene.agent)(turn), seen: 0 });
    }
    const running = scene.running.get(actor);
    const results = request.results.slice(running?.seen);
    if (running) running.seen = request.results.length;
    return (await running?.script.next(results.join("\n")))?.value;
  };

  return function scene({ agent, worker = reports("done"), judge = () => "I would rather not say.", chat = -1004000000000 - scenes.size, thread, bot = rig.telegram }) {
    const tag = `#scene${scenes.size}`;
    const directSession = bot === rig.telegram ? ":main:main" : ":helper:main";
    const sessionKeyEnd = chat > 0 ? directSession : [chat, thread].filter(Boolean).join(":topic:");
    const here = (message) => message.chat === chat && message.thread === thread;
    const shown = () => bot.messages.filter((message) => here(message) && !message.deleted);
    // With no turn, this tells a message that the gateway lost from one that was given to another scene.
    const reached = () => rig.model.requests.filter(({ history }) => new RegExp(`${tag}\\b`).test(history)).length;
    const dump = () => `${shown().map((m) => m.visible).join("\n--\n")}\nchat: ${chat}; model requests that hold ${tag}: ${reached()}; turns: ${self.turns.length}; last prompt:\n${self.turns.at(-1)?.prompt.slice(-1500)}\nlast results:\n${self.requests.at(-1)?.results.join("\n").slice(-1500)}`;
    let resends = 0;
    /** Under load the gateway can fail a chat's first message before any turn, and asks for it again. A person would oblige. */
    function resendIfDropped() {
      const apology = self.requests.length ? undefined : shown().find((message) => message.visible.startsWith("⚠️ Something went wrong"));
      if (!apology) return;
      console.warn(`The gateway dropped the message of ${tag}:\n${rig.gateway.log().match(/^.*\berror\b.*$/gim)?.slice(-3).join("\n")}`);
      if (++resends > MAX_RESENDS) throw new Error(`the gateway dropped the message of ${tag} ${resends} times`);
      apology.deleted = true;
      self.resend();
    }
    const self = {
      tag, agent, worker, judge, chat, questions: [], requests: [], turns: [], workerTurns: [], unanswered: [], running: new Map(),
      say(text, options) {
        const message = /^\/|^stop$/.test(text) ? text : `${text} ${tag}`;
        self.unanswered.push(`${text} ${tag}`);
        self.resend = () => bot.dm(message, { chat, thread, ...options });
        self.resend();
      },
      cards: () => shown().filter((message) => message.visible.startsWith("🗂")),
      /** Everything but cards and the gateway's own passing status. */
      said: () => shown().filter((message) => !/^(🗂|Working)/.test(message.visible)).map((message) => message.visible),
      until: (probe) => until(() => resendIfDropped() ?? probe(), { timeoutMs: PATIENCE_MS, everyMs: 200 }).catch((error) => Promise.reject(new Error(`${error.message}\n${dump()}`))),
      card: (pattern) => self.until(() => self.cards().find((card) => pattern.test(card.visible))),
      hears: (pattern) => self.until(() => self.said().find((text) => pattern.test(text))),
      /** Whether the chat's own session has a plan with this title. */
      holds: (title) => rows(rig, "SELECT title FROM plans WHERE session LIKE ?", sessionKeyEnd).some((row) => row.title === title),
      /** Waits until planrail has judged the last turn and owes no push, so that what has not happened never will. */
      settled: () => self.until(() => isSettled(rig, sessionKeyEnd)),
    };
    scenes.set(tag, self);
    return self;
  };
}

function rows(rig, sql, keyEnd) {
  using store = new DatabaseSync(join(rig.home, "planrail.db"), { readOnly: true, timeout: 5000 });
  return store.prepare(sql).all(`%${keyEnd}`);
}

function isSettled(rig, keyEnd) {
  const docs = (sql) => rows(rig, sql, keyEnd).map((row) => JSON.parse(row.doc));
  const [memory] = docs("SELECT doc FROM sessions WHERE key LIKE ?");
  const pushes = [memory?.promise_push, ...docs("SELECT doc FROM plans WHERE session LIKE ?").map((plan) => plan.notes?.push)];
  return memory?.turn?.stage === "judged" && !pushes.some(Boolean) && !Object.keys(memory.workers).length;
}

export const calls = (...replies) => ({ calls: replies.flatMap((reply) => reply.calls) });

/** `steps` maps each id to the ids that block it. */
export const itemsOf = (steps) => Object.entries(steps).map(([id, blockedBy]) => ({ id, content: `Step ${id}`, blockedBy }));

export const says = (reply) =>
  async function* () {
    yield reply;
  };

/** Writes a plan, and confirms it if the gate turns it back. */
export async function* writePlan(plan) {
  const result = yield call("plan_write", plan);
  return result.includes("Not saved yet") ? yield call("plan_write", { title: plan.title }) : result;
}

export const spawn = ({ tag }, label, more) => call("sessions_spawn", { label, task: `Do ${label} ${tag}`, ...more });

/** Does what planrail's text says, as a good model would: spawns what is offered, and delivers the result. */
export async function* obey(turn, text = turn.prompt, { result = "Final answer.", spawnAll = (labels) => calls(...labels.map((label) => spawn(turn, label))) } = {}) {
  const labels = [...text.matchAll(/with (".*?") as the label/g)].flatMap((match) => JSON.parse(`[${match[1]}]`));
  if (labels.length) yield spawnAll(labels);
  if (text.includes("wait: true")) return yield* obey(turn, yield call("plan_write", { title: JSON.parse(text.match(/Plan (".*?")/)[1]), wait: true }), { result });
  if (!/Deliver the final result/.test(text)) return turn.byPerson ? "Under way." : "NO_REPLY";
  const to = text.match(/channel (".*?"), target (".*?")(?:, threadId (".*?"))?/)?.slice(1).map((part) => part && JSON.parse(part));
  if (!to) return result;
  yield call("message", { action: "send", channel: to[0], target: to[1], threadId: to[2], message: result });
  return "NO_REPLY";
}

/** Plans in the person's turn, and otherwise obeys. */
export const coordinator = (title, steps, options) =>
  async function* (turn) {
    const first = turn === turn.scene.turns[0];
    return yield* obey(turn, first ? yield* writePlan({ title, items: itemsOf(steps) }) : turn.prompt, options);
  };

/** Plans these items in the person's turn, retries what fails, and otherwise obeys. */
export const retrier = (title, items) =>
  async function* (turn) {
    const text = turn === turn.scene.turns[0] ? yield* writePlan({ title, items }) : turn.prompt;
    const failed = text.match(/spawning again with label "(\w+)"/)?.[1];
    if (!failed) return yield* obey(turn, text);
    yield spawn(turn, failed);
    return "NO_REPLY";
  };

export const itemOf = (turn) => turn.prompt.match(/Your item in plan ".*?" is (\w+)/)?.[1];

/** A worker that reads, waits for `before`, and reports. `status` may be a function of its turn. */
export const reports = (status, before) =>
  async function* (turn) {
    if (before) yield call("ls", { path: "." });
    await before?.(turn);
    yield call("plan_report", { status: status.call?.(null, turn) ?? status, result: `result of ${itemOf(turn)}` });
    return `RAW OUTPUT of ${itemOf(turn)}`;
  };
