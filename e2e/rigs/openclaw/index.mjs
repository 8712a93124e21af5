import { rmSync } from "node:fs";
import { createGateway } from "./gateway.mjs";
import { startModel } from "./model.mjs";
import { startTelegram } from "./telegram.mjs";

export { PLANRAIL } from "./gateway.mjs";
export { call } from "./model.mjs";
export { FORUM, GROUP, USER } from "./telegram.mjs";
export { sleep, until } from "./util.mjs";

// Exiting normally on a signal lets each gateway's exit handler end its processes.
process.once("SIGINT", () => process.exit(130));
process.once("SIGTERM", () => process.exit(143));

/**
 * Starts the model, Telegram and a gateway. `config` is a patch, or a function from the fake Telegram to one.
 * `install(env, gateway, telegram)` runs after the config is written, before the start. `start: false` leaves the gateway down.
 */
export async function startRig({ bin, script, config, env, install, start = true, keep = Boolean(process.env.RIG_KEEP) }) {
  const model = await startModel(script);
  const telegram = await startTelegram();
  let gateway;

  /** Stops everything, and rejects if the script or a fake server threw along the way. */
  async function stop() {
    await gateway?.stop();
    await Promise.all([model.close(), telegram.close()]);
    if (gateway && keep) console.error(`rig home kept: ${gateway.home}`);
    else if (gateway) rmSync(gateway.home, { recursive: true, force: true, maxRetries: 3 });
    const errors = [...model.errors.splice(0), ...telegram.errors.splice(0)];
    if (errors.length) throw new AggregateError(errors, "the script or a fake server threw");
  }

  try {
    const patch = typeof config === "function" ? config(telegram) : config;
    gateway = await createGateway({ bin, model, telegram, config: patch, env });
    await install?.(gateway.env, gateway, telegram);
    if (start) await gateway.start();
  } catch (error) {
    await stop();
    throw error;
  }
  return { model, telegram, gateway, stop, [Symbol.asyncDispose]: stop };
}
