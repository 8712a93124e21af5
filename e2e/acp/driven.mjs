// A real agent under `planrail acp`, driven through the forms of the session's page.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { prepare } from "../rigs/acp/agents.mjs";
import { startModel } from "../rigs/acp/model.mjs";
import { descendants, isAlive, kill } from "../rigs/acp/processes.mjs";
import { say, use } from "../rigs/acp/scenarios.mjs";
import { assertValidAcp } from "../rigs/acp/schema.mjs";
import { serve } from "../rigs/board/serve.mjs";
import { until } from "../rigs/openclaw/util.mjs";
import { binary, freshHome } from "./home.mjs";

export const forEver = { after: () => new Promise(() => {}) };

/** One home of the agent and one store, in which `start(...flags)` can run `planrail acp` several times. */
export async function driven(t, agent, script, setup) {
  const model = await startModel(script);
  const launch = prepare(agent, { ...setup, url: model.url });
  const boards = [];
  t.after(async () => {
    for (const board of boards.filter(({ pid }) => isAlive(pid))) kill(descendants(board.pid));
    await Promise.all(boards.map((board) => board.stop()));
    model.close();
    launch.remove();
  });
  const home = freshHome(t);
  const transcript = join(home.folder, "client.jsonl");

  async function start(...flags) {
    const args = ["acp", ...flags, "--record", transcript, "--", launch.command, ...launch.args];
    const board = await serve(args, { home: home.env.PLANRAIL_HOME, env: launch.env, cwd: launch.cwd });
    boards.push(board);
    const cookie = (await fetch(board.url, { redirect: "manual" })).headers.getSetCookie().map((it) => it.split(";")[0]).join("; ");
    const headers = { cookie, origin: board.origin };
    const html = async () => (await fetch(`${board.origin}/session`, { headers })).text();
    return {
      pid: board.pid,
      /** Ends it as Ctrl-C does, and leaves the store. */
      async stop() {
        process.kill(board.pid, "SIGINT");
        await until(() => !isAlive(board.pid));
      },
      shows: (pattern) => until(async () => pattern.exec(await html()), { what: String(pattern), everyMs: 100 }),
      async post(path, fields = {}) {
        const response = await fetch(`${board.origin}/session/${path}`, { method: "POST", headers, body: new URLSearchParams(fields) });
        assert.equal(response.status, 204, await response.text());
      },
    };
  }
  const recorded = () => readFileSync(transcript, "utf8").trimEnd().split("\n").map((line) => JSON.parse(line));
  /** Waits until the store's one plan passes `test`. */
  const plan = (test) =>
    until(async () => {
      const plans = await home.plans();
      assert.ok(plans.length <= 1, "there is more than one plan");
      return plans.find(test);
    }, { what: `a plan with ${test}`, everyMs: 100 });
  return { ...home, model, launch, start, recorded, plan };
}

export const stage = (words) => new RegExp(`id="stage"[^]*?</i>${words}</span></span></header>`);

/**
 * Stop, a crash with a restart from the page, and `kill -9` with `--continue`, all on one plan.
 * `begin` and `finish` are the model's steps that write a plan of two items and complete it. `delegate(id, prompt)` is its
 * call of a subagent for the first. `reopen(planId, listed)` gives other flags than `--continue`.
 */
export async function carriesOn(t, agent, { begin, finish, delegate, setup, reopen = () => ["--continue"] }) {
  const script = {
    "Add a parser.": [...begin, use(delegate("first", "Read slowly."))],
    "Try again.": [use(delegate("second", "Read slowly."))],
    "Once more.": [use(delegate("third", "Read slowly."))],
    "Read slowly.": [forEver],
    "Finish by hand.": [...finish, say("The parser is in.")],
  };
  const { start, plan, model, launch, env, recorded } = await driven(t, agent, script, setup);
  const runs = (plan) => plan.items[0].executions;
  const stands = (standing, ...statuses) => plan((it) => it.standing === standing && `${runs(it).map((run) => run.status)}` === `${statuses}`);
  const atWork = (count) => until(() => model.requests.filter(({ prompt }) => prompt === "Read slowly.").length >= count);

  let page = await start();
  await page.post("prompt", { text: "Add a parser." });
  await atWork(1);
  const { id } = await stands("running", "running");
  await page.post("cancel");
  await page.shows(stage("Idle"));
  await stands("idle", "cancelled");

  await page.post("prompt", { text: "Try again." });
  await atWork(2);
  await stands("running", "cancelled", "running");
  kill(descendants(page.pid));
  await page.shows(/Interrupted[^]*The agent has gone/);
  await plan((it) => it.standing === "interrupted");
  await page.post("restart");
  await page.shows(stage("Idle"));
  await page.shows(/Add a parser\.[^]*Try again\.[^]*Interrupted/);
  await stands("idle", "cancelled", "cancelled");

  await page.post("prompt", { text: "Once more." });
  await atWork(3);
  await stands("running", "cancelled", "cancelled", "running");
  assertValidAcp(recorded(), "client");
  kill([page.pid, ...descendants(page.pid)]);
  const { resume } = await plan((it) => it.standing === "interrupted");
  assert.match(resume, new RegExp(`^cd ${launch.cwd} && planrail acp --resume \\S+ -- ${launch.command}`));

  const listed = () => execFileSync(binary, ["acp", "--resume", "--", launch.command, ...launch.args], {
    env: { ...launch.env, ...env }, cwd: launch.cwd, encoding: "utf8", stdio: ["ignore", "pipe", "ignore"],
  });
  page = await start(...reopen(id, listed));
  await page.post("prompt", { text: "Finish by hand." });
  const end = await stands("completed", "cancelled", "cancelled", "cancelled");
  assert.deepEqual([end.id, end.title, end.unassigned], [id, "Add a parser.", []]);
  assertValidAcp(recorded(), "client");
  return JSON.stringify(model.requests.find(({ prompt }) => prompt === "Finish by hand.").body);
}
