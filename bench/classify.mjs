// What `planrail classify` takes a reply: on the corpus, on the longest reply that is read whole, and on a huge one.
import { spawnSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";

const RUNS = 3;
/** Of a message, this much is read. */
const READ_BYTES = 3000;

const folder = join(import.meta.dirname, "../crates/planrail-classify/data/replies");
const corpus = readdirSync(folder).flatMap((name) => readFileSync(join(folder, name), "utf8").trimEnd().split("\n"));
const exchanges = corpus.map((line) => JSON.parse(line));

/** Texts of the corpus from `start` on, joined up to `bytes`. */
function joined(field, start, bytes) {
  const parts = [];
  for (let n = start, size = 0; ; n++) {
    const part = exchanges[n % exchanges.length][field];
    size += Buffer.byteLength(part) + 1;
    if (size > bytes) return parts.join("\n");
    parts.push(part);
  }
}

const sized = (count, userBytes, replyBytes) =>
  Array.from({ length: count }, (_, n) => JSON.stringify({ user: joined("user", n * 17, userBytes), reply: joined("reply", n * 17, replyBytes) }));

/** The fastest run, with the start of the process, in milliseconds a line. */
function perLine(lines) {
  const input = Buffer.from(`${lines.join("\n")}\n`);
  const times = Array.from({ length: RUNS }, () => {
    const start = performance.now();
    const { status, stdout, stderr } = spawnSync(process.env.PLANRAIL_BIN, ["classify"], { input, encoding: "utf8" });
    const time = performance.now() - start;
    if (status !== 0 || stdout.trimEnd().split("\n").length !== lines.length) throw new Error(`classify failed: ${stderr}`);
    return time;
  });
  return Math.min(...times) / lines.length;
}

const report = (work, lines, target) => console.log(JSON.stringify({ work, value: perLine(lines), unit: "ms", target }));
report("classify a reply of the corpus, mean", corpus, 1);
report("classify a 3 kB reply, mean", sized(300, 200, READ_BYTES), 1);
report("classify a 1 MB reply, with reading its JSON", sized(20, 200, 1_000_000));
report("start planrail classify and label one reply", corpus.slice(0, 1));
