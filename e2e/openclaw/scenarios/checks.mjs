// Checks, with real commands in the workspace, and what a finished plan leaves on record.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { call } from "../../rigs/openclaw/index.mjs";
import { GROUP_OF, calls, obey, retrier, writePlan } from "../stage.mjs";

const STRANGER = 2002;

const done = (more) => call("plan_report", { status: "done", result: "Verified", ...more });
const exec = (command, more) => call("exec", { command, ...more });
const item = (check) => [{ id: "a", content: "Step a", check }];

export default (on) => {
  test("a worker that lies is refused and fails, and its retry gets the check's output and passes", async () => {
    const check = "cat lie.txt";
    const refusals = [];
    const scene = on.scene({
      agent: retrier("Liar", item(check)),
      async *worker(turn) {
        if (turn === scene.workerTurns[0]) {
          refusals.push(yield done());
          yield exec(check);
          refusals.push(yield done());
          return "Verified.";
        }
        yield call("write", { path: "lie.txt", content: "true now" });
        yield exec(check);
        yield { ...done({ files: ["lie.txt"] }), usage: { input: 5000, output: 10 } };
        return "Written.";
      },
    });
    scene.say("Run the step.");

    const card = await scene.card(/Step a · check passed[^]*Made: lie.txt/);
    assert.match(refusals[0], /has not been seen to pass.*cat lie.txt/);
    assert.match(refusals[1], /its check failed/);
    assert.match(scene.workerTurns[1].prompt, /No such file or directory/);
    assert.ok(!card.history.some(({ text }) => /No such file/.test(text)));
    await scene.hears(/Final answer/);
    await scene.settled();
    const [{ id }] = JSON.parse(await on.gateway.planrail("ls", "--json")).filter(({ title }) => title === "Liar");
    const { cost } = JSON.parse(await on.gateway.planrail("show", id, "--format", "json"));
    const asked = (requests) => requests.reduce((sum, { reply }) => sum + (reply.usage?.input ?? 100) + 10, 0);
    assert.equal(cost.tokens - cost.mainAgentTokens, asked(scene.requests.filter(({ subagent }) => subagent)));
    assert.ok(cost.mainAgentTokens >= 4 * 110, JSON.stringify(cost));
  });

  test("only the exact command counts, in the workspace, with nothing added, as the last change", async () => {
    const check = "test -e exact.txt";
    const cheats = [
      [exec("true")],
      [exec(`${check} || true`)],
      [exec("mkdir -p elsewhere && touch elsewhere/exact.txt exact.txt"), exec(check, { workdir: "elsewhere" })],
      [exec(check, { env: { CHEAT: "1" } })],
      [exec(check), call("write", { path: "exact.txt", content: "edited" })],
    ];
    const answers = [];
    const scene = on.scene({
      agent: retrier("Exact", item(check)),
      async *worker() {
        for (const steps of cheats) {
          for (const step of steps) yield step;
          answers.push(yield done());
        }
        yield exec(check);
        yield call("read", { path: "exact.txt" });
        yield done();
      },
    });
    scene.say("Run the step.");

    await scene.card(/check passed/);
    assert.deepEqual(answers.map((answer) => answer.startsWith("Recorded")), [false, false, false, false, false]);
  });

  test("a check in the background counts when its end has been seen", async () => {
    const signal = join(on.gateway.home, "go");
    const check = `until [ -e '${signal}' ]; do sleep 0.2; done`;
    let early;
    const scene = on.scene({
      agent: retrier("Background", item(check)),
      async *worker() {
        const [, sessionId] = (yield exec(check, { background: true })).match(/session ([\w-]+)/);
        early = yield done();
        writeFileSync(signal, "");
        while (!/exited/.test(yield call("process", { action: "poll", sessionId, timeout: 5000 })));
        yield done();
        return "Done.";
      },
    });
    scene.say("Run the step.");

    await scene.card(/check passed/);
    assert.match(early, /still running/);
    assert.equal(scene.workerTurns.length, 1);
  });

  test("in Code Mode a coordinator may run a check, and completes the item only when it passes", async () => {
    const results = [];
    const scene = on.scene({
      chat: GROUP_OF.checker,
      async *agent(turn) {
        const code = (command) => call("exec", { code: `return await exec({ command: ${JSON.stringify(command)} });` });
        const complete = call("plan_write", { title: "Coded check", merge: true, items: [{ id: "a", status: "completed" }] });
        if (turn !== scene.turns[0]) return yield* obey(turn);
        yield* writePlan({ title: "Coded check", items: item("test -d .") });
        results.push(yield complete, yield code("true"), yield code("test -d ."));
        yield complete;
        return "The folder is there.";
      },
    });
    scene.say("Run the step.");

    await scene.card(/check passed/);
    assert.match(results[0], /a stays pending/);
    assert.match(results[1], /you coordinate/);
  });

  test("a worker with no shell ends its item as unchecked", async () => {
    const scene = on.scene({ chat: GROUP_OF.shellless, agent: retrier("No shell", item("true")) });
    scene.say("Run the step.");

    await scene.card(/reported done, check not run/);
  });

  test("after /new, the person and the agent can look back, and a second person sees nothing of it", async () => {
    const read = [];
    const plan = retrier("Yesterday", item(undefined));
    const scene = on.scene({
      async *agent(turn) {
        if (!/What did you do/.test(turn.prompt)) return yield* plan(turn);
        read.push(yield calls(call("plan_read", {})));
        return `Looked ${read.length}.`;
      },
      async *worker() {
        yield done({ files: ["report.pdf"] });
        return "Done.";
      },
    });
    scene.say("Run the step.");
    await scene.hears(/Final answer/);
    await scene.settled();
    scene.say("/new");
    await scene.hears(/New session/);
    scene.say("What did you do yesterday, and where is it?");
    await scene.hears(/Looked 1/);
    scene.say("What did you do for the others?", { from: STRANGER });
    await scene.hears(/Looked 2/);
    scene.say("/plan list", { from: STRANGER });
    await scene.hears(/You have no plan/);
    scene.say("/plan list");

    await scene.hears(/Yesterday · 1\/1/);
    assert.match(read[0], /"Yesterday": Completed.*report.pdf/);
    assert.doesNotMatch(read[1], /Yesterday/);
  });
};
