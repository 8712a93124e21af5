// The board's buttons on a real gateway that is slow, and on one that is restarting.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { coordinator, createStage, itemOf, reports } from "../../openclaw/stage.mjs";
import { gone, launchBrowser, openTab, see } from "../../rigs/board/browser.mjs";
import { serve } from "../../rigs/board/serve.mjs";
import { startRig } from "../../rigs/openclaw/index.mjs";

const firstStep = Promise.withResolvers();
let rig, browser, board, scene, page;

const press = (verb) => page.locator(`.heading [data-verb=${verb}]`).click();
const started = () => scene.workerTurns.map(itemOf);

before(async () => {
  const config = { agents: { defaults: { heartbeat: { every: "0m" } } } };
  const install = (env, gateway) => {
    env.PLANRAIL_HOME = join(gateway.home, "planrail");
    return gateway.planrail("install", "openclaw");
  };
  rig = await startRig({ config, install });
  rig.home = rig.gateway.env.PLANRAIL_HOME;
  scene = createStage(rig)({
    chat: 1001,
    agent: coordinator("Pressed", { a: [], b: ["a"] }),
    worker: reports("done", (turn) => itemOf(turn) === "a" && firstStep.promise),
  });
  scene.say("Run both steps.");
  await scene.until(() => started().length);
  [browser, board] = await Promise.all([launchBrowser(), serve(["board"], { home: rig.home })]);
  page = await openTab(browser, board.url);
  await (await see(page, ".plan-row", "Pressed")).click();
});

after(() => Promise.all([browser?.close(), board?.kill()]).finally(() => rig?.stop()));

test("a press that a slow gateway has yet to take is shown as waiting, and pressing again does not undo it", async () => {
  // The gateway leads a process group, which its sidecar is in.
  process.kill(-rig.gateway.pid, "SIGSTOP");
  try {
    await press("pause");
    await see(page, "#unanswered", "Pause");
    await press("pause");
  } finally {
    process.kill(-rig.gateway.pid, "SIGCONT");
  }
  await see(page, "#summary .state", "Paused");
  await gone(page, "#unanswered");
  firstStep.resolve();
  await scene.card(/1\/2[^]*Paused/);
  await scene.settled();
  assert.deepEqual(started(), ["a"]);
});

test("a plan whose gateway has crashed is interrupted, and a press made meanwhile is obeyed once it is back", async () => {
  await rig.gateway.kill();
  await see(page, "#summary .state", "Interrupted");
  await press("resume");
  await see(page, "#unanswered", "Resume");
  await rig.gateway.start();
  await scene.hears(/Final answer/);
  await see(page, "#summary .state", "Completed");
  assert.deepEqual([started(), page.faults], [["a", "b"], []]);
});
