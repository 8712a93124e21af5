// What `planrail install` must do for any terminal agent, tried on the real one.
import assert from "node:assert/strict";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { open, planCall } from "../rigs/hooks/rig.mjs";

const PLAN = { title: "CSV export", items: [{ id: "api", content: "Build the endpoint", status: "completed" }] };
const FAULTS = {
  removed: undefined,
  "an older one, which exits 2": "echo 'error: unrecognized subcommand' >&2; exit 2",
  crashing: "echo 'thread panicked' >&2; kill -KILL $$",
};

/** Every file under a folder, with its text. */
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .map((path) => [path, readFileSync(path, "utf8")]);

export const linesOf = (name, { stdout }) => stdout.split("\n").filter((line) => line.split(/ +/)[1] === name).join("\n");

export async function assertAnswers(agent, prompt, reply) {
  const { code, stdout, stderr } = await agent.run(prompt);
  assert.equal(code, 0, stderr);
  assert.ok(stdout.includes(reply), stdout + stderr);
  return stdout + stderr;
}

/**
 * events  the hooks that a turn with one call must fire, in order
 * read    the agent's own call that reads notes.txt
 * rest    options for the rig
 */
export function testInstall(name, { events, read, ...options }) {
  const write = planCall(name, "write", "plan_write", PLAN);
  const script = {
    "Plan it.": [{ calls: [write] }, { text: "The export is built." }],
    "Read it.": [{ calls: [{ id: "read", ...read }] }, { text: "They use CSV." }],
  };

  test(`${name}: the hooks fire, the tools are visible and allowed, and an uninstall ends both`, async () => {
    await using agent = await open(name, { ...options, script, install: false });
    const before = filesIn(agent.home);
    await agent.planrail("install", name);
    await agent.planrail("uninstall", name);
    assert.deepEqual(filesIn(agent.home), before);

    await agent.planrail("install", name);
    assert.match(await agent.planrail("install"), /has planrail/);
    assert.match(linesOf(name, await agent.tryPlanrail("doctor")), /^ok .* steer .*\nwarn /);
    agent.recordCalls();
    await assertAnswers(agent, "Plan it.", "The export is built.");

    const { tools, body } = agent.requests.find(({ prompt }) => prompt);
    const offered = write.namespace ? body.tools.find((tool) => tool.name === write.namespace).tools.map((tool) => tool.name) : tools;
    for (const tool of ["plan_write", "plan_read", "plan_report"]) assert.ok(offered.includes(planCall(name, "", tool).name), tool);
    assert.match(await agent.planrail("ls"), /1\/1 .*CSV export/);
    const fired = new Set(agent.calls().map((call) => call.hook_event_name));
    assert.deepEqual([...fired].filter((event) => events.includes(event)), events);
    assert.match(linesOf(name, { stdout: await agent.planrail("doctor") }), /^ok .* its hooks last fired/m);

    await agent.planrail("uninstall", name);
    const [calls, requests] = [agent.calls().length, agent.requests.length];
    await assertAnswers(agent, "Read it.", "They use CSV.");
    assert.equal(agent.calls().length, calls);
    assert.doesNotMatch(agent.requests.slice(requests).flatMap(({ tools }) => tools).join(), /planrail/);
    assert.ok(existsSync(join(agent.store, "planrail.db")));
  });

  test(`${name}: it goes on with a binary that is removed, older or crashing, and doctor says so`, async () => {
    await using agent = await open(name, { ...options, script });
    for (const [fault, replacement] of Object.entries(FAULTS)) {
      agent.replaceBinary(replacement);
      const printed = await assertAnswers(agent, "Read it.", "They use CSV.");
      assert.doesNotMatch(printed, /hook.*(fail|error|block)/i, fault);
      const sent = JSON.stringify(agent.requests.findLast(({ prompt }) => prompt).body);
      assert.ok(sent.includes("Exports use CSV."), fault);
      assert.doesNotMatch(sent, /unrecognized subcommand|thread panicked/, fault);
      const doctor = await agent.tryPlanrail("doctor");
      assert.equal(doctor.code, 1, fault);
      assert.match(linesOf(name, doctor), /^FAIL .*its hooks run .*, which is (gone|too old or broken)/, fault);
    }
    await agent.planrail("install", name);
    await agent.planrail("doctor");
  });
}
