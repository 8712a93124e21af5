// Runs the agent that its arguments name, and hides that it can list, load and resume sessions.
import { spawn } from 'node:child_process';
import { onLines } from './lines.mjs';

const [command, ...args] = process.argv.slice(2);
const agent = spawn(command, args, { stdio: ['inherit', 'pipe', 'inherit'] });
onLines(agent.stdout, (line) => {
  const message = JSON.parse(line);
  if (message.result?.agentCapabilities) message.result.agentCapabilities = {};
  process.stdout.write(`${JSON.stringify(message)}\n`);
});
