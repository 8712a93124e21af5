// The real sidecar behind the shim's own client, with no gateway. The caller plays the gateway's part.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import manifest from "../../../crates/planrail-openclaw/shim/package.json" with { type: "json" };
import { Sidecar } from "../../../crates/planrail-openclaw/shim/sidecar.js";
import { until } from "../openclaw/util.mjs";

export { startTelegram } from "../openclaw/telegram.mjs";
export { sleep, until } from "../openclaw/util.mjs";

export const PLANRAIL = process.env.PLANRAIL_BIN;
assert.ok(PLANRAIL, "set PLANRAIL_BIN to the planrail binary, or go through `cargo xtask`");
// It would outrank the `home` that each host is given.
delete process.env.PLANRAIL_HOME;

/** The folder with the store of each release. */
export const RELEASES = join(import.meta.dirname, "../../../crates/planrail/tests/cli/releases");
const PATIENCE_MS = 120_000;

/** One gateway's side of the pipe, with a store of its own. It can be started again after a stop. */
export class Host {
  folder = mkdtempSync(join(tmpdir(), "planrail-sidecar-"));
  home = join(this.folder, "store");
  file = join(this.home, "planrail.db");
  sidecar = new Sidecar();
  /** The latest process that the shim started. */
  process;
  effects = [];
  warnings = [];
  /** For each session, the run records that `listRuns` is answered with. */
  runs = new Map();
  #boot = randomUUID();

  /** `launch` is a shell script that ends by running the binary, which it gets as `"$@"`. */
  start({ telegram, launch, settings, version = manifest.version, home = this.home } = {}) {
    const launcher = join(this.folder, "launch");
    if (launch) writeFileSync(launcher, `#!/bin/sh\nset -- '${PLANRAIL}' "$@"\n${launch}\n`, { mode: 0o755 });
    const channels = telegram && { telegram: { botToken: telegram.token, apiRoot: telegram.url } };
    const noteProcess = ({ process }) => {
      this.process = process;
      unsubscribe("child_process", noteProcess);
    };
    this.sidecar.start({
      home,
      binary() {
        subscribe("child_process", noteProcess);
        return launch ? launcher : PLANRAIL;
      },
      configuration: () => ({ version, boot: this.#boot, channels, settings: { confirmationGate: "off", ...settings } }),
      carryOut: (effect) => {
        if (effect.effect !== "listRuns") this.effects.push(effect);
        else this.sidecar.tell(effect.session, { hook: { runs: this.runs.get(effect.session) ?? [] } });
      },
      warn: (text) => this.warnings.push(text),
    });
    return this;
  }

  /** The agent's session in the direct chat with person number `id`. */
  chat(id) {
    return new Chat(this, id);
  }

  /** Waits until a sidecar answers. */
  ready() {
    return until(async () => !(await this.chat(0).ask({ runs: [] })).error, { what: "running sidecar" });
  }

  async planrail(...args) {
    const options = { env: { PLANRAIL_HOME: this.home }, maxBuffer: 1 << 28 };
    return (await promisify(execFile)(PLANRAIL, args, options)).stdout;
  }

  /** Every stored plan, oldest first. */
  async plans() {
    return JSON.parse(await this.planrail("ls", "--json")).sort((a, b) => a.createdAt - b.createdAt);
  }

  /** From Linux: `VmRSS` is the present resident size, and `VmHWM` its peak. */
  megabytes(field) {
    return (1024 * readFileSync(`/proc/${this.process.pid}/status`, "utf8").match(`${field}:\\s*(\\d+)`)[1]) / 1e6;
  }

  async [Symbol.asyncDispose]() {
    await this.sidecar.stop();
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** Sends what the shim's hooks and tools send. */
class Chat {
  #host;
  #turns = 0;
  #calls = 0;

  constructor(host, id) {
    this.#host = host;
    this.id = id;
    this.key = `agent:main:telegram:direct:${id}`;
    this.route = { channel: "telegram", to: `telegram:${id}`, chat: `${id}`, requester: `${id}` };
  }

  get run() {
    return `${this.id}-${this.#turns}`;
  }

  ask(hook, from = this.key) {
    return this.#host.sidecar.ask(from, hook, PATIENCE_MS);
  }

  tell(hook, from = this.key) {
    this.#host.sidecar.tell(from, { hook });
  }

  /** The person writes, and a turn begins. */
  prompt(prompt = "Please look into it.", cause = { trigger: "user" }) {
    this.#turns += 1;
    return this.ask({ prompt: { run: this.run, sessionId: `session-${this.id}`, cause, prompt, route: this.route } });
  }

  write(asSent) {
    return this.ask({ write: { arguments: asSent, route: this.route } });
  }

  /** Resolves to the answer to the hook before the call. */
  callTool(name, from = this.key) {
    const call = { id: `call-${++this.#calls}`, name };
    const answer = this.ask({ beforeTool: { run: this.run, call } }, from);
    this.tell({ afterTool: { call, failed: false, private: false } }, from);
    return answer;
  }

  /** Starts a subagent for an item, and resolves to its run record. Set the record's `status` to end it. */
  async spawn(item) {
    const call = { id: `call-${++this.#calls}`, name: "sessions_spawn", label: item, task: `Do ${item}` };
    const child = `agent:main:subagent:${this.id}-${this.#calls}`;
    const answer = await this.ask({ beforeTool: { run: this.run, call } });
    assert.ok(answer.private, JSON.stringify(answer));
    const record = { child, status: "running" };
    this.#host.runs.set(this.key, [...(this.#host.runs.get(this.key) ?? []), record]);
    this.tell({ afterTool: { call, failed: false, status: "accepted", child, private: true } });
    await this.ask({ prompt: { run: child, cause: {}, prompt: call.task } }, child);
    return record;
  }

  /** Ends the turn, with its reply. */
  reply(text) {
    this.tell({ output: { run: this.run, text } });
    return this.ask({ ended: { run: this.run } });
  }
}

/** The arguments of a `plan_write` whose first `done` steps are completed, with the next one in progress. */
export function steps(title, count, done = 0) {
  const status = (n) => (n < done ? "completed" : n === done ? "in_progress" : "pending");
  const item = (_, n) => ({ id: `s${n + 1}`, content: `Check the figures of region ${n + 1}`, status: status(n) });
  return { title, items: Array.from({ length: count }, item) };
}

/** The text of an answer that must be neither an error nor a refusal. */
export async function accepted(answering) {
  const { text, error, refusal } = await answering;
  assert.equal(error ?? refusal, undefined);
  return text;
}
