// Order, failures, several plans, delegates and stops.
import assert from "node:assert/strict";
import { test } from "node:test";
import { call } from "../../rigs/openclaw/index.mjs";
import { GROUP_OF, STEPWISE, calls, coordinator, itemOf, itemsOf, obey, reports, spawn, writePlan } from "../stage.mjs";

const never = () => new Promise(() => {});

export default (on) => {
  const stored = async (title) => JSON.parse(await on.gateway.planrail("show", title, "--json"));

  test("a spawn out of order is refused, a failure is retried, and the plan ends", async () => {
    const refusals = [];
    const scene = on.scene({
      async *agent(turn) {
        if (turn.byPerson) {
          const result = yield* writePlan({ title: "Retried", items: itemsOf({ a: [], b: ["a"] }) });
          refusals.push(yield spawn(turn, "b"), yield call("exec", { command: "true" }));
          return yield* obey(turn, result);
        }
        if (/Decision needed/.test(turn.prompt)) yield spawn(turn, "a");
        return yield* obey(turn);
      },
      worker: reports((turn) => (turn === scene.workerTurns[0] ? "failed" : "done")),
    });
    scene.say("Run both steps.");

    await scene.card(/2\/2/);
    await scene.hears(/Final answer/);
    assert.match(refusals[0], /b is blocked by a/);
    assert.match(refusals[1], /subagents do the work/);
    assert.match(scene.workerTurns[1].prompt, /An earlier attempt failed/);
    const [a] = (await stored("Retried")).items;
    assert.deepEqual(a.executions.map(({ attempt, status }) => [attempt, status]), [[1, "failed"], [2, "completed"]]);
    assert.equal(a.needsAttention, false);
  });

  test("a worker whose provider fails leaves a decision, which the agent takes", async () => {
    const scene = on.scene({
      chat: STEPWISE[1],
      async *agent(turn) {
        if (!/Decision needed: b can never start/.test(turn.prompt)) return yield* coordinator("Dead end", { a: [], b: ["a"] })(turn);
        return yield* obey(turn, yield call("plan_write", { title: "Dead end", items: [{ id: "a", status: "cancelled" }, { id: "b", blockedBy: [] }] }));
      },
      async *worker(turn) {
        return yield itemOf(turn) === "a" ? { status: 400, text: "no such model" } : "Half a thought";
      },
    });
    scene.say("Run both steps.");

    await scene.hears(/Final answer/);
    const [a, b] = (await stored("Dead end")).items;
    assert.deepEqual([a.status, a.executions[0].status], ["cancelled", "failed"]);
    assert.deepEqual([b.status, b.executions[0].remark, b.executions[0].result], ["completed", "assumed", "Half a thought"]);
  });

  test("two plans run at once, each on its own card", async () => {
    const scene = on.scene({
      async *agent(turn) {
        if (!turn.byPerson) return yield* obey(turn);
        yield* writePlan({ title: "Apples", items: [{ content: "Pick the apples" }] });
        yield* writePlan({ title: "Logs", items: [{ content: "Rotate the logs" }] });
        yield calls(...["Rotate the logs", "Pick the apples"].map((task) => call("sessions_spawn", { task: `${task} ${turn.tag}` })));
        return "Under way.";
      },
      worker: reports("done", () => scene.until(() => scene.workerTurns.length === 2)),
    });
    scene.say("Do both jobs.");

    await scene.card(/Apples[^]*1\/1/);
    await scene.card(/Logs[^]*1\/1/);
    for (const { task, prompt } of scene.workerTurns) assert.ok(prompt.includes(`is t1: "${task.slice(0, 15)}"`), prompt);
    await scene.settled();
    assert.equal(scene.cards().length, 2);
  });

  test("a delegate under another agent updates its parent's plan, and no other", async () => {
    const write = (title, status) => call("plan_write", { title, items: [{ id: "a", status }, { id: "b" }] });
    let refusal;
    const scene = on.scene({
      chat: GROUP_OF.delegating,
      async *agent(turn) {
        if (!turn.byPerson) return yield* obey(turn, yield call("plan_write", { title: "Shared", items: [{ id: "a" }, { id: "b", status: "completed" }] }));
        yield* writePlan({ title: "Shared", items: itemsOf({ a: [], b: [] }) });
        yield call("sessions_spawn", { agentId: "helper", task: `Help out ${turn.tag}` });
        return "Under way.";
      },
      async *worker() {
        refusal = yield call("plan_write", { title: "Diamond", items: [] });
        yield write("Shared", "completed");
        await scene.card(/1\/2/);
        return "RAW OUTPUT";
      },
    });
    scene.say("Get it done.");

    await scene.card(/2\/2/);
    await scene.hears(/Final answer/);
    assert.match(refusal, /your parent's plan/);
    assert.match((await stored("Shared")).unassigned[0].id, /^agent:helper:/);
    assert.equal(scene.cards().length, 1);
  });

  test("a worker that spawns and yields has not ended, and its child nests under it", async () => {
    const scene = on.scene({
      agent: coordinator("Nested", { a: [] }),
      async *worker(turn) {
        if (turn.task.startsWith("Dig")) return "Found it.";
        if (turn !== scene.workerTurns[0]) return yield* reports("done")(turn);
        yield call("sessions_spawn", { task: `Dig ${turn.tag}` });
        yield call("sessions_yield", {});
      },
    });
    scene.say("Run the step.");

    await scene.hears(/Final answer/);
    const [run] = (await stored("Nested")).items[0].executions;
    assert.deepEqual([run.result, run.children.map((child) => child.result)], ["result of a", ["Found it."]]);
  });

  test("/stop cancels the workers, and nothing brings the plan back but the person", async () => {
    const refusals = [];
    const scene = on.scene({
      async *agent(turn) {
        if (turn === scene.turns[0]) return yield* coordinator("Stopped", { a: [], b: [], c: ["a"] })(turn);
        if (turn.byPerson) return yield* obey(turn, yield call("plan_write", { title: "Stopped", items: [{ id: "a", status: "pending" }, { id: "b" }, { id: "c" }] }));
        if (/<plan_stopped>/.test(turn.prompt)) refusals.push(yield spawn(turn, "a"));
        return yield* obey(turn);
      },
      worker: reports("done", () => scene.workerTurns.length <= 2 && never()),
    });
    scene.say("Run the steps.");
    await scene.until(() => scene.requests.filter(({ subagent, step }) => subagent && step === 1).length === 2);
    await scene.hears(/Under way/);
    scene.say("/stop");

    await scene.card(/Stopped at your request/);
    await scene.settled();
    const { items } = await stored("Stopped");
    assert.deepEqual(items.map((item) => [item.status, item.executions[0]?.status]), [["cancelled", "cancelled"], ["cancelled", "cancelled"], ["cancelled", undefined]]);
    for (const refusal of refusals) assert.match(refusal, /was stopped/);
    assert.equal(scene.workerTurns.length, 2);

    scene.say("Do the first step after all.");
    await scene.card(/1\/3/);
    assert.equal(scene.cards().length, 1);
  });

  test("a stop from the gateway's own controls, which no hook reports, is not answered with a retry", async () => {
    const scene = on.scene({ agent: coordinator("Aborted", { a: [], b: ["a"] }), worker: reports("done", never) });
    scene.say("Run both steps.");
    await scene.card(/Step a\s+Searching/);
    await scene.hears(/Under way/);
    const { session } = await stored("Aborted");
    await on.gateway.cli("gateway", "call", "sessions.abort", "--timeout", "120000", "--params", JSON.stringify({ key: session }));

    await scene.card(/A worker was stopped/);
    await scene.settled();
    assert.ok(!scene.turns.some(({ prompt }) => /planrail_wake|Decision needed/.test(prompt)));
  });

  test("a message to somebody else is not taken for the result", async () => {
    const scene = on.scene({
      chat: STEPWISE[2],
      async *agent(turn) {
        if (!/is not delivered/.test(turn.prompt)) return yield* coordinator("Forwarded", { a: [] })(turn);
        yield call("message", { action: "send", channel: "telegram", target: "1004", message: "For your files." });
        return "Final answer.";
      },
    });
    scene.say("Run the step.");

    await on.telegram.waitFor(/For your files/, { timeoutMs: 240_000 });
    await scene.hears(/Final answer/);
  });

  test("an answer that joins a running turn ends the wait", async () => {
    const scene = on.scene({
      async *agent(turn) {
        if (turn !== scene.turns[0]) return yield* obey(turn);
        yield* writePlan({ title: "Joined", items: itemsOf({ a: [] }), waitingFor: "Which region?" });
        await scene.card(/Which region/);
        scene.say("Europe.");
        await scene.card(/^(?![^]*Which region)/);
        yield spawn(turn, "a");
        return "Under way.";
      },
    });
    scene.say("Run the step.");

    await scene.card(/1\/1/);
  });

  test("/new ends the session's plans", async () => {
    const scene = on.scene({ agent: coordinator("Reset", { a: [] }), worker: reports("done", never) });
    scene.say("Run the step.");
    await scene.hears(/Under way/);
    scene.say("/new");

    await scene.card(/the session was reset/);
  });
};
