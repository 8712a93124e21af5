// Plans on a real gateway, installed as a user installs it. The model and Telegram are fakes.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, describe } from "node:test";
import { startRig } from "../rigs/openclaw/index.mjs";
import cards from "./scenarios/cards.mjs";
import checks from "./scenarios/checks.mjs";
import consent from "./scenarios/consent.mjs";
import dispatch, { stopInMainChat } from "./scenarios/dispatch.mjs";
import guards from "./scenarios/guards.mjs";
import orchestration from "./scenarios/orchestration.mjs";
import recovery from "./scenarios/recovery.mjs";
import rework from "./scenarios/rework.mjs";
import rights, { rightsOneAtATime } from "./scenarios/rights.mjs";
import scheduled from "./scenarios/scheduled.mjs";
import steering from "./scenarios/steering.mjs";
import { configWith, createStage, settings } from "./stage.mjs";

/** Enough to reach back to the start of a scenario that timed out. */
const LOG_CHARS = 60_000;

/** Filled in when the gateway is up. */
const on = {};

before(async () => {
  async function install(env, gateway, telegram) {
    const tokenFile = join(gateway.home, "second-bot");
    writeFileSync(tokenFile, `${telegram.second.token}\n`, { mode: 0o600 });
    env.FIRST_BOT = telegram.token;
    gateway.configure(configWith(tokenFile));
    await gateway.planrail("install", "openclaw");
    gateway.configure({ plugins: { entries: { planning: { config: settings } } } });
  }
  const rig = await startRig({ install });
  rig.home = join(rig.gateway.home, process.platform === "darwin" ? "Library/Application Support" : ".local/share", "planrail");
  Object.assign(on, rig, { scene: createStage(rig) });
});
after(() => on.stop?.());
afterEach((scenario) => {
  if (!scenario.passed) scenario.diagnostic(`The gateway's log:\n${on.gateway?.log().slice(-LOG_CHARS)}`);
});

describe("side by side", { concurrency: 5 }, () => {
  for (const scenarios of [cards, orchestration, guards, consent, checks, rework, steering, dispatch, rights, scheduled]) scenarios(on);
});
describe("one at a time", () => {
  for (const scenarios of [stopInMainChat, rightsOneAtATime, recovery]) scenarios(on);
});
