// Runs Qwen Code with these arguments, and notes in ~/wire.jsonl when each ACP message leaves it.
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

const agent = spawn("qwen", process.argv.slice(2), { stdio: ["inherit", "pipe", "inherit"] });
for await (const text of createInterface(agent.stdout)) {
  const at = Date.now();
  process.stdout.write(`${text}\n`);
  appendFileSync(join(process.env.HOME, "wire.jsonl"), `${JSON.stringify({ at, text })}\n`);
}
