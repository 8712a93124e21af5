// What must hold on each of the gateway's runtimes.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { FORUM, USER, call } from "../../rigs/openclaw/index.mjs";
import { GUARDED, MEMBER, STEPWISE, coordinator, itemOf, itemsOf, obey, reports, retrier, writePlan } from "../stage.mjs";

const exec = (command) => call("exec", { command });
const done = (turn) => call("plan_report", { status: "done", result: `result of ${itemOf(turn)}` });
const never = () => new Promise(() => {});
const PROMISE = "Got it, I'll check the logs now.";
const OWN_SUBAGENT = { codex: call("spawn_agent", { message: "Look around" }), "claude-cli": call("Agent", { description: "Look", prompt: "Look around" }) };

/** Where its reply would not be sent, an agent uses the message tool, as the gateway tells it to. */
const speaking = (agent) =>
  async function* (turn) {
    const reply = yield* agent(turn);
    if (reply === "NO_REPLY" || !turn.user.includes("Final assistant text is not automatically delivered")) return reply;
    yield call("message", { action: "send", message: reply });
  };

export function diamond(on, dispatch = "auto") {
  test(`a diamond with a check and a retry, with ${dispatch} dispatch`, async () => {
    const check = `test -e ${dispatch}.txt`;
    const refusals = [];
    const items = itemsOf({ a: [], b: ["a"], c: ["a"], d: ["b", "c"] }).map((item) => (item.id === "b" ? { ...item, check } : item));
    const scene = on.scene({
      ...(dispatch === "agent" ? { chat: STEPWISE[0] } : { chat: FORUM, thread: 5 }),
      agent: retrier("Diamond", items),
      async *worker(turn) {
        const isRetry = turn.prompt.includes("An earlier attempt failed");
        if (isRetry) yield exec(`touch ${dispatch}.txt`);
        if (itemOf(turn) === "b") yield exec(check);
        const answer = yield done(turn);
        if (answer.includes("Not recorded")) refusals.push(answer);
        return "RAW OUTPUT";
      },
    });
    scene.say("Run the four steps.");

    await scene.card(/4\/4 \(100%\)[^]*Step b · check passed/);
    await scene.hears(/Final answer/);
    await scene.settled();
    assert.deepEqual(scene.workerTurns.map(itemOf).sort(), [..."abbcd"]);
    assert.match(scene.workerTurns.at(-1).prompt, /result of b[^]*result of c/);
    assert.equal(refusals.length, 1);
    assert.match(refusals[0], /its check failed/);
    assert.deepEqual([scene.said(), scene.cards().length], [["Under way.", "Final answer."], 1]);
    if (dispatch === "auto") return assert.equal(scene.turns.length, 2);
    assert.ok(scene.turns.every(({ tools }) => tools.includes("sessions_spawn") || tools.includes("tool_call")));
    assert.ok(scene.turns.some(({ prompt }) => /Just ended:\n- a/.test(prompt)));
  });
}

function questions(on) {
  test("a question holds the plan until it is answered, and an earlier request's pause is not this one's", async () => {
    const scene = on.scene({
      async *agent(turn) {
        if (turn === scene.turns[0]) return "That is noted, for when it comes up.";
        if (turn !== scene.turns[1]) return yield* obey(turn);
        yield* writePlan({ title: "Asked", items: itemsOf({ a: [], b: ["a"] }) });
        return "Which region should I use, east or west?";
      },
    });
    scene.say("About last week's invoices: wait for my confirmation before you pay any.");
    await scene.hears(/That is noted/);
    scene.say("Deploy the two services.");
    await scene.card(/Which region/);
    await scene.settled();
    assert.deepEqual([scene.turns.length, scene.workerTurns.length], [2, 0]);
    scene.say("West.");

    await scene.hears(/Final answer/);
    assert.ok(scene.requests.every(({ results, prompt }) => !`${prompt}${results}`.includes("The person asked for a pause")));
  });

  test("in a direct chat, a question and the result reach the person once each, however the agent replies", async () => {
    const scene = on.scene({
      chat: USER,
      async *agent(turn) {
        if (turn !== scene.turns[0]) return yield* speaking(obey)(turn);
        yield* writePlan({ title: "Direct", items: itemsOf({ a: [] }) });
        return "Which region?";
      },
    });
    scene.say("Deploy the service.");
    await scene.hears(/Which region/);
    scene.say("West.");

    await scene.hears(/Final answer/);
    await scene.settled();
    assert.deepEqual([/Which region/, /Final answer/].map((words) => scene.said().filter((text) => words.test(text)).length), [1, 1]);
  });
}

function promises(on) {
  test("an empty promise is followed by the work, once", async () => {
    const log = join(on.gateway.home, "ran");
    const scene = on.scene({
      async *agent(turn) {
        if (turn === scene.turns[0]) return PROMISE;
        yield exec(`echo ran >> ${log}`);
        return "The logs have two errors.";
      },
    });
    scene.say("Please check the logs for errors.");

    await scene.hears(/two errors/);
    await scene.settled();
    // Claude Code's draft cannot be held back.
    assert.deepEqual(scene.said(), [...(on.runtime === "claude-cli" ? [PROMISE] : []), "The logs have two errors."]);
    assert.deepEqual([readFileSync(log, "utf8"), scene.turns.length], ["ran\n", 2]);
  });

  test("a first promise that is never kept ends in a note to the person", async () => {
    const scene = on.scene({
      // eslint-disable-next-line require-yield
      async *agent() {
        return PROMISE;
      },
    });
    scene.say("Please check the logs for errors.");

    await scene.hears(/Nothing is running/);
    assert.equal(scene.turns.length, 2);
  });
}

function tools(on) {
  test("a coordinator can read, run a check and update its plan, and is led from other work to sessions_spawn", async () => {
    const answers = {};
    const scene = on.scene({
      async *agent(turn) {
        if (!turn.byPerson) return yield* obey(turn);
        const own = OWN_SUBAGENT[on.runtime] ?? call("sessions_spawn", { task: "Look around" });
        if (on.runtime === "codex") yield call("tool_search", { query: "spawn_agent" });
        answers.unplanned = yield own;
        yield exec("echo hello > notes.txt; mkdir -p elsewhere; echo hello > elsewhere/proof.txt");
        const saved = yield* writePlan({ title: "Tools", items: [{ id: "a", content: "Step a" }, { id: "b", content: "Step b", check: "grep -q hello proof.txt" }, { id: "c", content: "Step c", check: "grep -q hello notes.txt" }] });
        answers.read = yield { codex: exec("cat notes.txt"), "claude-cli": call("Read", { file_path: join(on.gateway.home, "workspace/main/notes.txt") }) }[on.runtime] ?? call("read", { path: "notes.txt" });
        answers.work = yield exec("touch work.txt");
        if (OWN_SUBAGENT[on.runtime]) answers.planned = yield own;
        const tick = (id) => call("plan_write", { title: "Tools", merge: true, items: [{ id, status: "completed" }] });
        yield call("exec", { command: "grep -q hello proof.txt", ...(on.runtime !== "claude-cli" && { workdir: "elsewhere" }) });
        answers.unproven = yield tick("b");
        yield exec("grep -q hello notes.txt");
        yield tick("c");
        yield call("plan_write", { title: "Tools", merge: true, items: [{ id: "b", status: "cancelled" }] });
        return yield* obey(turn, saved.replace(/with ".*" as the label/, 'with "a" as the label'));
      },
    });
    scene.say("Do the steps.");

    await scene.hears(/Final answer/);
    await scene.card(/Step c · check passed/);
    assert.match(answers.unplanned, /Call plan_write first/);
    assert.match(answers.read, /hello/);
    assert.match(answers.unproven, /b stays pending/);
    for (const answer of [answers.work, answers.planned ?? answers.work]) assert.match(answer, /was not run[^]*Call sessions_spawn with label "a"/);
  });

  test("neither a worker that planrail starts nor the wake has a tool that the member who asked is denied", async () => {
    const had = {};
    async function* attempt(who) {
      const trace = join(on.gateway.home, `trace-${who}`);
      yield exec(`touch ${trace}`);
      had[who] = { sessions: /"count"/.test(yield call("sessions_list", { limit: 1 })), shell: existsSync(trace) };
    }
    const play = async (chat, from) => {
      const scene = on.scene({
        chat,
        async *agent(turn) {
          yield* attempt(turn.byPerson ? "person" : "wake");
          return yield* coordinator("Within rights", { a: [], b: ["a"] })(turn);
        },
        async *worker(turn) {
          yield* attempt(itemOf(turn));
          return yield* reports("done")(turn);
        },
      });
      scene.say("Do both.", { from });
      await scene.hears(/Final answer/);
    };
    await play(GUARDED[0], MEMBER);
    // The gateway does not hold Claude Code's own tools to a sender's policy.
    const allowed = { sessions: false, shell: on.runtime === "claude-cli" };
    assert.deepEqual([had.person, had.a, had.b, had.wake], [allowed, allowed, allowed, { sessions: false, shell: false }]);

    await play(GUARDED[1], USER);
    assert.deepEqual(Object.values(had), Array(4).fill({ sessions: true, shell: true }));
  });
}

function stops(on) {
  test("/stop cancels the plan and the worker that planrail started", async () => {
    const scene = on.scene({
      agent: coordinator("Stopped", { a: [], b: ["a"], c: ["b"] }),
      async *worker(turn) {
        if (itemOf(turn) === "b") await never();
        yield done(turn);
        return "Done.";
      },
    });
    scene.say("Run the three steps.");
    await scene.until(() => scene.workerTurns.length === 2);
    scene.say("/stop");

    await scene.card(/Stopped[^]*(Cancelled|Stopped)/);
    await scene.until(() => scene.requests.findLast(({ subagent }) => subagent).aborted);
    await scene.settled();
    assert.deepEqual([scene.workerTurns.map(itemOf), scene.turns.length], [["a", "b"], 1]);
  });

  test("a turn that is aborted leaves its plan waiting, and is not woken", async () => {
    const scene = on.scene({
      async *agent() {
        yield* writePlan({ title: "Aborted", items: itemsOf({ a: [], b: ["a"] }) });
        await never();
      },
    });
    scene.say("Run both steps.");
    await scene.until(() => scene.requests.at(-1)?.results.length === 2);
    const { session } = JSON.parse(await on.gateway.planrail("ls", "--json")).find(({ title }) => title === "Aborted");
    await on.gateway.cli("gateway", "call", "sessions.abort", "--timeout", "120000", "--params", JSON.stringify({ key: session }));

    await scene.card(/Waiting/);
    await scene.settled();
    assert.deepEqual([scene.turns.length, scene.workerTurns.length], [1, 0]);
  });
}

function jobs(on) {
  test("a scheduled job runs its plan to the end, and delivers once", async () => {
    const scene = on.scene({
      async *agent(turn) {
        if (!turn.byPerson) return yield* obey(turn, yield call("plan_write", { title: "Weekly", items: itemsOf({ a: [], b: ["a"] }) }));
        const schedule = { kind: "at", at: new Date(Date.now() + 20_000).toISOString() };
        yield call("automations", { action: "add", job: { name: "weekly", schedule, sessionTarget: "isolated", payload: { kind: "agentTurn", message: `Run the weekly steps ${turn.tag}` } } });
        return "Scheduled.";
      },
    });
    scene.say("Do it every Monday.");

    await scene.card(/2\/2 \(100%\)/);
    await scene.hears(/Final answer/);
    assert.deepEqual(scene.said().sort(), ["Final answer.", "Scheduled."]);
  });
}

function reload(on) {
  test("a plan and its chat carry on when the gateway's config is reloaded in mid-plan", async () => {
    async function reconfigure(turn) {
      if (itemOf(turn) !== "a") return;
      const before = on.gateway.log().length;
      on.gateway.configure({ agents: { defaults: { subagents: { runTimeoutSeconds: 3600 } } } });
      await scene.until(() => /config (hot reload|change) applied/.test(on.gateway.log().slice(before)));
    }
    const scene = on.scene({
      async *agent(turn) {
        if (turn.byPerson && turn !== scene.turns[0]) return "You are welcome.";
        return yield* coordinator("Reloaded", { a: [], b: ["a"] })(turn);
      },
      worker: reports("done", reconfigure),
    });
    scene.say("Run both steps.");
    await scene.hears(/Final answer/);
    scene.say("Thank you.");

    await scene.hears(/You are welcome/);
    assert.deepEqual([scene.workerTurns.map(itemOf), scene.said()], [[..."ab"], ["Under way.", "Final answer.", "You are welcome."]]);
  });
}

function crash(on) {
  test("with the gateway killed in mid-plan, the same card reaches 100%", async () => {
    const scene = on.scene({
      agent: coordinator("Killed", { a: [], b: ["a"] }),
      async *worker(turn) {
        if (turn === scene.workerTurns[1]) await never();
        yield done(turn);
        return "Done.";
      },
    });
    scene.say("Run both steps.");
    await scene.until(() => scene.workerTurns.length === 2);
    const card = await scene.card(/1\/2/);
    await on.gateway.kill();
    await on.gateway.start();

    assert.equal(await scene.card(/2\/2 \(100%\)/), card);
    await scene.hears(/Final answer/);
    assert.deepEqual([scene.workerTurns.map(itemOf), scene.said()], [[..."abb"], ["Under way.", "Final answer."]]);
  });
}

export default (on) => {
  describe("side by side", { concurrency: 3 }, () => {
    for (const dispatch of ["auto", "agent"]) diamond(on, dispatch);
    for (const scenarios of [questions, promises, tools, stops, jobs]) scenarios(on);
  });
  describe("alone", () => {
    for (const scenarios of [reload, crash]) scenarios(on);
  });
};
