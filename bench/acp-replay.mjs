// `planrail replay --json` on a recorded session, repeated in three ways, at two sizes.
import { spawnSync } from "node:child_process";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const MESSAGES = 30_000;
const RUNS = 3;

const recorded = readFileSync(join(import.meta.dirname, "../crates/planrail-acp/tests/transcripts/qwen-diamond.jsonl"), "utf8");
const lines = recorded.trimEnd().split("\n");
const [, session] = recorded.match(/"sessionId":"(.+?)"/);
const [, plan] = recorded.match(/"qwenTodoPlan":\{"id":"(.+?)"/);
const turn = lines.slice(lines.findIndex((line) => line.includes("session/prompt")));
const withNewCalls = (list, n) => list.join("\n").replaceAll(/"((?:agent|todo|api|ui)_(?:api|ui|glob|\d))"/g, `"$1_${n}"`);

const SHAPES = {
  "many sessions": (n) => lines.join("\n").replaceAll(session, `session-${n}`),
  "one session, many plans": (n) => withNewCalls(turn, n).replaceAll(plan, `plan-${n}`),
  "one plan, many subagents": (n) => withNewCalls(turn, n),
};

const folder = mkdtempSync(join(tmpdir(), "planrail-bench-"));
const file = join(folder, "transcript.jsonl");

/** Writes `copies` of a shape, and returns the fastest replay of them in seconds. */
function fastest(shape, copies) {
  const out = openSync(file, "w");
  for (let n = 0; n < copies; n++) writeSync(out, `${shape(n)}\n`);
  closeSync(out);
  return Math.min(...Array.from({ length: RUNS }, () => {
    const start = performance.now();
    const { status } = spawnSync(process.env.PLANRAIL_BIN, ["replay", "--json", file], { stdio: ["ignore", "ignore", "inherit"] });
    if (status !== 0) throw new Error(`replay ended with ${status}`);
    return (performance.now() - start) / 1000;
  }));
}

try {
  for (const [name, shape] of Object.entries(SHAPES)) {
    const perCopy = shape(0).split("\n").length;
    const copies = Math.ceil(MESSAGES / perCopy);
    const [small, large] = [fastest(shape, copies), fastest(shape, 10 * copies)];
    console.log(JSON.stringify({ work: `replay: ${name}`, value: Math.round(10 * copies * perCopy / large), unit: "messages/s", target: 100_000 }));
    console.log(JSON.stringify({ work: `replay: ${name}, ten times as long`, value: large / small, unit: "×", target: 10 }));
  }
} finally {
  rmSync(folder, { recursive: true });
}
