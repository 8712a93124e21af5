// What must work on Slack and on Discord alike. `hosts/chats.test.mjs` says how a person acts on each.
import assert from "node:assert/strict";
import { test } from "node:test";
import { call } from "../../rigs/openclaw/index.mjs";
import { coordinator, itemOf, itemsOf, obey, reports, writePlan } from "../stage.mjs";

const never = () => new Promise(() => {});
export const hangs = reports("done", never);

/** Writes its plan and asks a question, so that a stop finds nothing to kill. */
export const asks = (title) =>
  async function* (turn) {
    if (turn !== turn.scene.turns[0]) return "NO_REPLY";
    yield* writePlan({ title, items: itemsOf({ a: [] }) });
    return "Which region shall I use?";
  };

/** Resolves to the scene once its plan waits. */
export async function waiting(scene, options) {
  scene.say("Run the step.", options);
  await scene.hears(/Which region/);
  await scene.card(/Not started|Waiting/);
  return scene;
}

/** Shows that the plan has outlived whatever came before, by cancelling it: a stopped plan would refuse that. */
export async function assertOpen(scene, options) {
  scene.command("/plan cancel", options);
  await scene.hears(/^Cancelled: /);
}

export default (service) => {
  test("a plan in a thread runs to its end on one card there, and planrail starts its later steps", async () => {
    const scene = service.scene({ ...service.thread(), agent: coordinator("Threaded", { a: [], b: ["a"], c: ["b"] }) });
    scene.say("Do all three.");

    await scene.card(/3\/3 \(100%\)/);
    await scene.hears(/Final answer/);
    assert.deepEqual([scene.cards().length, scene.said()], [1, ["Under way.", "Final answer."]]);
    assert.deepEqual(scene.workerTurns.map(({ task }) => Boolean(task)), [true, false, false]);
  });

  test("Start, Pause, Resume, Retry, Approve and Skip work, and a stranger's Cancel does not", async () => {
    const items = itemsOf({ a: [], b: ["a"], c: ["b"], d: ["c"] }).map((item) => ({ ...item, approval: item.id === "c" }));
    const scene = service.scene({
      ...service.thread(service.approving),
      async *agent(turn) {
        if (turn.byPerson) return (yield* writePlan({ title: "Steered", items })) && "Here is the plan.";
        if (/Decision needed/.test(turn.prompt)) yield call("message", { action: "send", message: "A step failed. What now?" });
        return yield* obey(turn);
      },
      worker: reports(
        (turn) => (turn === scene.workerTurns[1] || itemOf(turn) === "d" ? "failed" : "done"),
        (turn) => itemOf(turn) === "a" && scene.card(/Paused/),
      ),
    });
    scene.say("Run the steps.");
    await scene.hears(/Here is the plan/);

    await scene.use("Cancel", { from: service.member });
    await scene.tells(service.member, /Only the person who asked/);
    await scene.use("Start");
    await scene.until(() => scene.workerTurns.length);
    const running = await scene.use("Pause");
    await scene.card(/1\/4[^]*Paused/);
    await service.use(running, "Pause", scene);
    await scene.tells(service.person, /out of date|does not apply/);
    assert.equal(scene.workerTurns.length, 1);

    await scene.use("Resume");
    await scene.card(/What now\?/);
    await scene.use("Retry");
    await scene.use("Approve");
    await scene.card(/✗ Step d/);
    await scene.use("Skip");
    const card = await scene.card(/3\/3[^]*✕ Step d/);
    assert.deepEqual([scene.workerTurns.map(itemOf), scene.cards()], [[..."abbcd"], [card]]);
    assert.deepEqual(card.history.filter((shown) => !shown.startsWith("🗂")), []);
  });

  test("Redo and Keep settle what a rejection has outdated, /plan brings the card down, and Cancel stops the worker", async () => {
    const plan = coordinator("Rejected", { a: [], b: ["a"], c: ["a"], d: ["b", "c"] });
    const runsOf = (item) => scene.workerTurns.filter((turn) => itemOf(turn) === item).length;
    const scene = service.scene({
      ...service.thread(),
      agent: (turn) => (/Decide for each now/.test(turn.prompt) ? obey(turn, "") : plan(turn)),
      worker: reports("done", (turn) => itemOf(turn) === "d" && never()),
    });
    scene.say("Run the four steps.");
    await scene.card(/Step d\s+Searching/);
    scene.command("/plan redo a The sum is wrong");

    await scene.card(/redo or keep/);
    await scene.use("Redo");
    await scene.until(() => runsOf("b") === 2);
    await scene.card(/Step b · reported done[^]*Step c · out of date/);
    await scene.use("Keep");
    await scene.until(() => runsOf("d") === 2);
    const first = await scene.card(/Step d\s+Searching/);
    assert.equal(runsOf("c"), 1);

    scene.command("/plan");
    await scene.until(() => first.deleted && scene.cards().length === 1);
    await scene.use("Cancel");
    await scene.card(/Stopped at your request/);
    await scene.until(() => scene.requests.findLast(({ subagent }) => subagent).aborted);
  });

  test("a typed command works in mid-turn", async () => {
    const scene = service.scene({
      ...service.thread(),
      async *agent() {
        yield* writePlan({ title: "Typed", items: itemsOf({ a: [] }) });
        scene.command("/plan pause");
        await scene.card(/Paused/);
        return "It is paused.";
      },
    });
    scene.say("Run the step.");

    await scene.hears(/It is paused/);
  });

  test("a stop word in a thread stops its plan and its worker", async () => {
    const scene = service.scene({ ...service.thread(), agent: coordinator("Worded", { a: [], b: ["a"] }), worker: hangs });
    scene.say("Run both steps.");
    await scene.card(/Step a\s+Searching/);
    scene.command("stop");

    await scene.card(/Stopped at your request/);
    await scene.until(() => scene.requests.findLast(({ subagent }) => subagent).aborted);
  });

  test("the service's own /stop ends a plan with nothing to kill, but not for a stranger or in another chat", async () => {
    const [here, there] = await Promise.all(["Here", "There"].map((title) => waiting(service.scene({ ...service.channel(), agent: asks(title) }))));
    await there.slashStop({ from: service.member });
    await here.slashStop();

    await here.card(/Stopped at your request/);
    await assertOpen(there);
  });

  test("the service's own /stop reaches a worker that planrail started", async () => {
    const worker = reports("done", (turn) => itemOf(turn) === "b" && never());
    const scene = service.scene({ ...service.channel(), agent: coordinator("Started", { a: [], b: ["a"], c: ["b"] }), worker });
    scene.say("Do all three.");
    await scene.card(/Step b\s+Searching/);
    await scene.slashStop();

    await scene.card(/Stopped at your request/);
    await scene.until(() => scene.requests.findLast(({ subagent }) => subagent).aborted);
    assert.deepEqual(scene.workerTurns.map(({ task }) => Boolean(task)), [true, false]);
  });
};
