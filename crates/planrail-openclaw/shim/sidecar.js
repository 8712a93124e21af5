// The sidecar process: starting it, keeping it alive, and talking to it in JSON Lines.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

/**
 * @typedef {{text?: string, refusal?: string, private?: boolean, quiet?: boolean, lendsSeat?: boolean, isLast?: boolean, pending?: boolean, needless?: boolean, consulting?: boolean, checks?: string[], error?: string}} Answer
 * @typedef {{channel: string, account?: string, to: string, chat?: string, thread?: string, request?: string, requester?: string}} Route
 * @typedef {{effect: string, session: string, route?: Route, direct?: "never" | "afterHeartbeat" | "atOnce", requesters?: Route[], child?: string, seat?: {child: string, terms: string}, run?: string, question?: string}} Effect
 * @typedef {object} Host
 * @property {() => string} binary
 * @property {string} [home]
 * @property {() => object} configuration
 * @property {(effect: Effect) => void} carryOut
 * @property {(text: string) => void} warn
 */

const HOOK_MS = 2000;
/** The guards read no further into a request or a reply. */
const WORDS = 100_000;
const RESTART_MS = { first: 100, slowest: 30_000 };
/** A sidecar that owes an answer for this long is replaced. */
const HUNG_MS = 30_000;
/** Events kept for a sidecar that is down or does not read. The run records make up for any that are dropped. */
const BACKLOG_BYTES = 16 << 20;

/**
 * The gateway promises that nothing of an incognito session is written to disk, so nothing of one goes down the pipe.
 * @param {string | undefined} session
 */
export const isIncognito = (session) => Boolean(session?.includes(":incognito-"));

/** @param {unknown} value */
export const text = (value) => (typeof value === "string" ? value.slice(0, WORDS) : undefined);

/**
 * The sidecar as hooks use it.
 * @param {Sidecar} sidecar
 */
export function lineTo(sidecar) {
  /** @type {(session: string | undefined, hook: object) => void} */
  const tell = (session, hook) => void (session && sidecar.tell(session, { hook }));
  /** @type {typeof tell} */
  const insist = (session, hook) => void (session && sidecar.insist(session, { hook }));
  /** @type {(session: string | undefined, hook: object) => Promise<Answer>} */
  const ask = async (session, hook) => {
    if (session && sidecar.isRunning) return sidecar.ask(session, hook, HOOK_MS);
    tell(session, hook);
    return {};
  };
  return { tell, insist, ask };
}

export class Sidecar {
  /** @type {Host | undefined} */
  #host;
  /** @type {import("node:child_process").ChildProcessWithoutNullStreams | undefined} */
  #child;
  /** @type {Map<number, {answer: (answer: Answer) => void, since: number, resend?: string}>} */
  #waiting = new Map();
  #backlog = "";
  #lastId = 0;
  #restartMs = RESTART_MS.first;
  /** @type {NodeJS.Timeout | undefined} */
  #restart;
  #whyDown = "it runs only inside the gateway";

  /** @param {Host} host */
  start(host) {
    this.#host = host;
    if (this.#child) this.configure();
    else this.#spawn(host);
  }

  /** Resolves when the process has stored its last second and left. */
  async stop() {
    const child = this.#child;
    clearTimeout(this.#restart);
    this.#host = undefined;
    this.#whyDown = "the gateway is stopping";
    if (!child) return;
    const overdue = setTimeout(() => child.kill("SIGKILL"), 4000);
    await new Promise((resolve) => child.once("close", resolve).stdin.end());
    clearTimeout(overdue);
  }

  configure() {
    if (this.#host) this.#child?.stdin.write(encode({ body: { configure: { ...this.#host.configuration(), pid: process.pid } } }));
  }

  /**
   * Passes on an event, without waiting. It is kept while the sidecar is down.
   * @param {string} session
   * @param {object} body
   */
  tell(session, body) {
    if (isIncognito(session)) return;
    const line = encode({ session, body });
    if (this.#child && this.#child.stdin.writableLength < BACKLOG_BYTES) this.#child.stdin.write(line);
    else if (this.#host && !this.#child && this.#backlog.length < BACKLOG_BYTES) this.#backlog += line;
  }

  /**
   * Like `tell`, for an event that nothing makes up for: if the sidecar dies before it has answered, the next gets it too.
   * @param {string} session
   * @param {object} body
   */
  insist(session, body) {
    if (!this.#child || isIncognito(session)) return this.tell(session, body);
    const id = ++this.#lastId;
    this.#child.stdin.write(encode({ id, session, body }));
    this.#waiting.set(id, { answer() {}, since: Date.now(), resend: encode({ session, body }) });
  }

  /**
   * Never rejects, and never takes longer than `patienceMs`: trouble comes back as `error`.
   * @param {string} session
   * @param {object} hook
   * @param {number} patienceMs
   * @returns {Promise<Answer>}
   */
  ask(session, hook, patienceMs) {
    if (isIncognito(session)) return Promise.resolve({ error: "An incognito session has no plans." });
    const child = this.#child;
    if (!child) return Promise.resolve({ error: `planrail is not running: ${this.#whyDown}` });
    const [oldest] = this.#waiting.values();
    const behindMs = oldest ? Date.now() - oldest.since : 0;
    if (behindMs > HUNG_MS) child.kill("SIGKILL");
    const id = ++this.#lastId;
    child.stdin.write(encode({ id, session, body: { hook } }));
    return new Promise((resolve) => {
      // Once one call has waited in vain, the next ones do not each wait again.
      const giveUp = () => setImmediate(resolve, { error: "planrail did not answer in time" });
      const timer = setTimeout(giveUp, behindMs > patienceMs ? 0 : patienceMs);
      const answer = (/** @type {Answer} */ value) => {
        clearTimeout(timer);
        resolve(value);
      };
      this.#waiting.set(id, { answer, since: Date.now() });
    });
  }

  get isRunning() {
    return this.#child !== undefined;
  }

  /** @param {Host} host */
  #spawn(host) {
    clearTimeout(this.#restart);
    const startedAt = Date.now();
    const env = { ...(host.home && { PLANRAIL_HOME: host.home }), ...process.env, NO_COLOR: "1" };
    let child;
    try {
      child = this.#child = spawn(host.binary(), ["sidecar"], { env, windowsHide: true });
    } catch (error) {
      this.#whyDown = String(error);
      return this.#ended(startedAt);
    }
    this.#whyDown = "its sidecar ended";
    child.on("error", (error) => (this.#whyDown = error.message));
    child.on("close", () => this.#ended(startedAt));
    // A write to a dead process fails here, and `close` follows.
    child.stdin.on("error", () => {});
    createInterface({ input: child.stdout }).on("line", (line) => this.#receive(line));
    createInterface({ input: child.stderr }).on("line", (line) => {
      if (line.startsWith("planrail: ")) this.#whyDown = line.slice("planrail: ".length);
      host.warn(line);
    });
    this.configure();
    child.stdin.write(this.#backlog);
    this.#backlog = "";
  }

  /** @param {string} line */
  #receive(line) {
    let message;
    try {
      message = JSON.parse(line);
    } catch {
      return; // the half line of a process that was killed
    }
    if (message.effect) return this.#host?.carryOut(message);
    this.#waiting.get(message.id)?.answer(message);
    this.#waiting.delete(message.id);
  }

  /** @param {number} startedAt */
  #ended(startedAt) {
    this.#child = undefined;
    for (const { answer, resend = "" } of this.#waiting.values()) {
      answer({ error: `planrail is not running: ${this.#whyDown}` });
      this.#backlog += resend;
    }
    this.#waiting.clear();
    const host = this.#host;
    if (!host) return;
    if (Date.now() - startedAt > RESTART_MS.slowest) this.#restartMs = RESTART_MS.first;
    host.warn(`planrail is not running (${this.#whyDown}), and starts again in ${this.#restartMs} ms`);
    this.#restart = setTimeout(() => this.#spawn(this.#host ?? host), this.#restartMs).unref();
    this.#restartMs = Math.min(this.#restartMs * 2, RESTART_MS.slowest);
  }
}

/**
 * Half an emoji, as a model can cut one, is not UTF-8. Mending every string would cost each call, so it is done on sight.
 * @param {object} message
 */
function encode(message) {
  const json = JSON.stringify(message);
  if (!json.includes("\\ud")) return `${json}\n`;
  return `${JSON.stringify(message, (_, value) => (typeof value === "string" ? value.toWellFormed() : value))}\n`;
}
