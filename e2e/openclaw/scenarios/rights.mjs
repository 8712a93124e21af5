// Nothing that planrail causes has a tool that the person who asked lacks.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { call, until } from "../../rigs/openclaw/index.mjs";
import { GUARDED, MEMBER, calls, coordinator, itemOf, reports, spawn } from "../stage.mjs";

/** Tries to leave a file with each tool. `left` says with which that worked. */
function traces(on, name) {
  const path = (who, tool) => join(on.gateway.home, `${name}-${who}-${tool}`);
  return {
    attempt: (who) => calls(call("write", { path: path(who, "write"), content: "" }), call("exec", { command: `touch ${path(who, "exec")}` })),
    left: (who) => ["exec", "write"].filter((tool) => existsSync(path(who, tool))),
  };
}

/** Each worker tries both tools. That of item b has a child try them too. */
const trying = ({ attempt }, before) =>
  async function* (turn) {
    const item = itemOf(turn);
    yield attempt(item ?? "child");
    if (!item) return "Tried.";
    if (item === "b") {
      yield spawn(turn, "child");
      await turn.scene.until(() => turn.scene.requests.some(({ task, step }) => task?.startsWith("Do child") && step === 1));
    }
    return yield* reports("done", before)(turn);
  };

export default (on) => {
  for (const [who, chat, options, allowed] of [
    ["a member", GUARDED[0], { from: MEMBER }, []],
    ["the owner", GUARDED[1], {}, ["write"]],
  ]) {
    test(`for ${who} in a group with a tool policy, workers, their children and the wake have only ${who}'s tools`, async () => {
      const tools = traces(on, who.replace(" ", "-"));
      const scene = on.scene({
        chat,
        async *agent(turn) {
          if (turn.byPerson) yield tools.attempt("person");
          else if (turn.prompt.includes("Deliver the final result")) yield tools.attempt("wake");
          return yield* coordinator("Within rights", { a: [], b: ["a"] })(turn);
        },
        worker: trying(tools),
      });
      scene.say("Do both.", options);

      await scene.hears(/Final answer/);
      for (const actor of ["person", "a", "b", "child", "wake"]) assert.deepEqual(tools.left(actor), allowed, actor);
    });
  }

  test("a worker that a wake spawns has only the requester's tools, and so have those that follow it", async () => {
    const tools = traces(on, "woken");
    const scene = on.scene({
      chat: GUARDED[2],
      async *agent(turn) {
        if (!turn.byPerson) return yield* coordinator()(turn);
        yield* coordinator("Started by a press", { a: [], b: ["a"] }, { spawnAll: () => call("ls", { path: "." }) })(turn);
        return "Here is the plan. Which region should I use?";
      },
      worker: trying(tools),
    });
    scene.say("Plan both.", { from: MEMBER });
    await scene.card(/Which region/);
    scene.say("/plan resume", { from: MEMBER });

    await scene.hears(/Final answer/);
    // The gateway can give b another turn, with its child's reply.
    const starts = scene.workerTurns.filter((turn) => !turn.history.includes("Tried."));
    assert.deepEqual(starts.map(itemOf).filter(Boolean), ["a", "b"]);
    for (const actor of ["a", "b", "child"]) assert.deepEqual(tools.left(actor), [], actor);
  });
};

/** These change the gateway's config, or use a session that another scenario has. */
export function rightsOneAtATime(on) {
  test("a wake in a guest's direct chat does not pass for the owner", async () => {
    const bot = on.telegram.second;
    bot.dm("Hello", { from: MEMBER });
    const [code] = (await bot.waitFor(/pairing/i)).visible.match(/\b[A-Z2-9]{8}\b/);
    await on.gateway.cli("pairing", "approve", "telegram", code, "--account", "second");
    const answers = [];
    const scene = on.scene({
      bot,
      chat: MEMBER,
      async *agent(turn) {
        if (turn.byPerson || turn.prompt.includes("<planrail_wake>")) answers.push(yield call("automations", { action: "list" }));
        return yield* coordinator("For a guest", { a: [] }, { spawnAll: (labels) => (turn.byPerson ? call("ls", { path: "." }) : spawn(turn, labels[0])) })(turn);
      },
    });
    scene.say("Run the step.", { from: MEMBER });

    await scene.hears(/Final answer/);
    assert.equal(answers.length, 2);
    for (const answer of answers) assert.match(answer, /Unknown tool|may not use/);
  });

  test("the gateway's limit on a subagent's time holds for a worker that planrail started", async () => {
    const limit = async (runTimeoutSeconds) => {
      const before = on.gateway.log().length;
      on.gateway.configure({ agents: { defaults: { subagents: { runTimeoutSeconds } } } });
      await until(() => /config (hot reload|change) applied/.test(on.gateway.log().slice(before)));
    };
    const hangOnce = async (turn) => {
      if (turn === scene.workerTurns[0]) await limit(6);
      if (turn !== scene.workerTurns[1]) return;
      await limit(undefined);
      await new Promise(() => {});
    };
    const scene = on.scene({ agent: coordinator("Out of time", { a: [], b: ["a"] }), worker: reports("done", hangOnce) });
    scene.say("Do both.");

    await scene.hears(/Final answer/);
    assert.match(scene.workerTurns[2].prompt, /An earlier attempt failed: "The run timed out/);
  });

  test("a policy that is tightened in mid-plan holds from the next step", async () => {
    const tools = traces(on, "tightened");
    async function tighten(turn) {
      if (itemOf(turn) !== "a") return;
      const before = on.gateway.log().length;
      on.gateway.configure({ channels: { telegram: { groups: { [scene.chat]: { requireMention: false, tools: { deny: ["write"] } } } } } });
      await scene.until(() => /config (hot reload applied|change applied|change requires)/.test(on.gateway.log().slice(before)));
    }
    const scene = on.scene({ agent: coordinator("Tightened", { a: [], b: ["a"] }), worker: trying(tools, tighten) });
    scene.say("Do both.");

    await scene.hears(/Final answer/);
    assert.deepEqual(["a", "b", "child"].map(tools.left), [["exec", "write"], ["exec"], ["exec"]]);
  });
}
