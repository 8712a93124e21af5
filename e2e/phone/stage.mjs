// A home with a [phone] table, agents that write plans into it, and the fake chat services as a reader sees them.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, readdirSync, readlinkSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { startDiscord } from "../rigs/openclaw/discord.mjs";
import { GROUP_CHAT, startFeishu } from "../rigs/openclaw/feishu.mjs";
import { startSlack } from "../rigs/openclaw/slack.mjs";
import { USER, startTelegram } from "../rigs/openclaw/telegram.mjs";
import { PLANRAIL, steps, until } from "../rigs/sidecar/index.mjs";

/** Each starts a fake, and gives the settings that lead to it. */
export const SERVICES = {
  async telegram() {
    const fake = await startTelegram();
    return { fake, token: fake.token, settings: { chat: USER, api_url: fake.url }, stop: fake.close };
  },
  async feishu() {
    const fake = await startFeishu();
    const { appId, appSecret, domain } = fake.channel;
    return { fake, token: appSecret, settings: { chat: GROUP_CHAT, app_id: appId, api_url: domain }, env: fake.env, stop: fake.stop };
  },
  async slack() {
    const fake = await startSlack();
    return { fake, token: fake.accounts.default.botToken, settings: { chat: "C0TEAM0001", api_url: fake.env.SLACK_API_URL }, stop: fake.stop };
  },
  async discord() {
    const fake = await startDiscord();
    return { fake, token: fake.channel.token, settings: { chat: fake.addChannel(), api_url: fake.env.DISCORD_API_URL }, stop: fake.stop };
  },
};

const textOf = (message) => message.visible ?? message.text;
const isNotice = (text) => /[✅⏹🔔]/u.test(text);

export class Stage {
  folder = realpathSync(mkdtempSync(join(tmpdir(), "planrail-phone-")));
  project = join(this.folder, "shop");
  #agents = [];

  /** The phone is off until `configure`. `home` may be a gateway's. */
  static async open(service = "telegram", home) {
    const stage = new Stage();
    Object.assign(stage, { service, home: home ?? join(stage.folder, "home") }, await SERVICES[service]());
    stage.env = { ...stage.env, HOME: stage.folder, PLANRAIL_HOME: stage.home };
    for (const folder of [stage.home, stage.project]) mkdirSync(folder, { recursive: true });
    writeFileSync(join(stage.folder, "token"), `${stage.token}\n`, { mode: 0o600 });
    return stage;
  }

  /** A setting that is `undefined` is left out. */
  configure(more = {}) {
    const settings = { service: this.service, token_file: "~/token", notice_delay: 0, ...this.settings, ...more };
    const lines = Object.entries(settings).flatMap(([key, value]) => (value === undefined ? [] : `${key} = ${JSON.stringify(value)}`));
    writeFileSync(join(this.home, "config.toml"), ["\ufeff[phone]", ...lines, ""].join("\r\n"));
  }

  /** Starts `planrail` in a process group of its own and with a spare pipe, to be spoken to in JSON-RPC. */
  start(args, env) {
    const child = spawn(PLANRAIL, args, { env: { ...this.env, ...env }, cwd: this.project, detached: true, stdio: Array(4).fill("pipe") });
    child.stdio[3].resume();
    child.stderr.resume();
    const closed = once(child, "close");
    const answers = new Map();
    let id = 0;
    createInterface(child.stdout).on("line", (line) => answers.get(JSON.parse(line).id)?.(JSON.parse(line)));
    const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    const agent = {
      notify: (method) => send({ method }),
      async ask(method, params) {
        const { result, error } = await new Promise((resolve) => answers.set(++id, resolve) && send({ id, method, params }));
        assert.ok(!error && !result.isError, JSON.stringify(error ?? result));
        return result;
      },
      /** Both resolve once every holder of its pipes has let go of them. */
      exit: () => child.stdin.end() && closed,
      kill: () => (child.exitCode ?? child.signalCode) === null && process.kill(-child.pid, "SIGKILL") && closed,
    };
    this.#agents.push(agent);
    return agent;
  }

  /** An MCP client's server. `write(title, done)` writes a plan of two steps. */
  async mcp(env) {
    const agent = this.start(["mcp"], env);
    await agent.ask("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "some-agent", version: "1" } });
    agent.notify("notifications/initialized");
    return { ...agent, write: (title, done) => agent.ask("tools/call", { name: "plan_write", arguments: steps(title, 2, done) }) };
  }

  /** The lines of `planrail doctor` about the phone, each with its fix. */
  async doctor(env) {
    const output = await new Promise((resolve) => execFile(PLANRAIL, ["doctor"], { env: { ...this.env, ...env } }, (_, ...both) => resolve(both.join(""))));
    assert.ok(!output.includes(this.token), output);
    return output.split(/\n(?=\S)/).filter((finding) => /^\w+ +phone /.test(finding)).map((finding) => finding.replace(/\s+/g, " ").trim()).join("\n");
  }

  get cards() {
    return this.fake.messages.map(textOf).filter((text) => !isNotice(text));
  }

  get notices() {
    return this.fake.messages.map(textOf).filter(isNotice);
  }

  card(pattern) {
    return until(() => this.cards.find((text) => pattern.test(text)), { what: `card ${pattern}` });
  }

  /** The ids of this home's couriers, from Linux. */
  get couriers() {
    const isCourier = (id) => {
      try {
        return readlinkSync(`/proc/${id}/cwd`) === this.home && readFileSync(`/proc/${id}/cmdline`, "utf8").includes("\0courier\0");
      } catch {
        return false;
      }
    };
    return readdirSync("/proc").filter((name) => /^\d+$/.test(name)).filter(isCourier).map(Number);
  }

  /** Waits until the courier has ended by itself. Nothing more can reach the chat after that. */
  settled() {
    // One look can fall between the two stages of a courier's start.
    return until(() => !this.couriers.length && !this.couriers.length, { everyMs: 200, what: "end of the courier" });
  }

  /** The files in the home that hold the token. */
  get leaks() {
    const files = readdirSync(this.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    return files.filter((file) => readFileSync(join(file.parentPath, file.name)).includes(this.token)).map((file) => file.name);
  }

  async [Symbol.asyncDispose]() {
    rmSync(join(this.home, "config.toml"), { force: true });
    await Promise.all(this.#agents.map((agent) => agent.kill()));
    await this.settled();
    await this.stop();
    rmSync(this.folder, { recursive: true });
  }
}
