// How each agent's model spawns, runs a command and keeps its own list, so that one story can be played by all.
import { once } from "node:events";

let serial = 0;
const call = (name, args) => ({ id: `call_${++serial}`, name, args });
const say = (text) => ({ text });

export const AGENTS = {
  claude: {
    flags: ["--allowedTools", "Bash"],
    again: ["--continue"],
    spawn: (description, prompt, background = false) =>
      call("Agent", { description, prompt, subagent_type: "general-purpose", run_in_background: background }),
    shell: (command) => call("Bash", { command }),
    finish: say,
    // Its tools change one entry at a time.
    list: (todos, before = []) =>
      todos.flatMap(({ id, content, status, blockedBy }, place) => [
        ...(before[place] ? [] : [call("TaskCreate", { subject: content, description: content })]),
        ...(!before[place] && blockedBy ? [call("TaskUpdate", { taskId: id, addBlockedBy: blockedBy })] : []),
        ...(status === (before[place]?.status ?? "pending") ? [] : [call("TaskUpdate", { taskId: id, status })]),
      ]),
    can: { nest: true, background: true, keepIds: true, countTokens: true },
  },
  codex: {
    flags: ["--sandbox", "danger-full-access", "-c", "tools.update_plan.enabled=true"],
    again: ["resume", "--last"],
    spawn: (label, prompt) => ({ namespace: "multi_agent_v1", ...call("spawn_agent", { message: `${label}\n${prompt}` }) }),
    spawnsReturnAtOnce: true,
    shell: (cmd) => call("exec_command", { cmd }),
    finish: say,
    list: (todos) => [call("update_plan", { plan: todos.map(({ content, status }) => ({ step: content, status })) })],
    can: {},
  },
  gemini: {
    flags: ["--yolo"],
    again: ["--resume", "latest"],
    spawn: (label, prompt) => call("invoke_agent", { agent_name: "generalist", prompt: `${label}\n${prompt}` }),
    shell: (command) => call("run_shell_command", { command }),
    finish: (response) => ({ calls: [call("complete_task", { result: { response } })] }),
    list: (todos) => [call("write_todos", { todos: todos.map(({ content, status }) => ({ description: content, status })) })],
    can: { mixUpSubagents: true },
  },
  opencode: {
    flags: [],
    // `opencode run` by itself exits before it can be sent back.
    async serves(agent) {
      const { child, kill, ended } = agent.launch(["opencode", "serve", "--hostname", "127.0.0.1", "--port", "0"]);
      let url;
      while (!url) [url] = /http:\S+/.exec(await once(child.stdout, "data")) ?? [];
      return { flags: ["--attach", url], stop: () => (kill(), ended) };
    },
    again: ["--continue"],
    spawn: (description, prompt) => call("task", { description, prompt, subagent_type: "general" }),
    shell: (command) => call("bash", { command, description: "Run it" }),
    finish: say,
    list: (todos) => [call("todowrite", { todos: todos.map(({ content, status }) => ({ content, status, priority: "medium" })) })],
    can: { countTokens: true },
  },
  qwen: {
    flags: ["--approval-mode", "yolo"],
    again: ["--continue"],
    spawn: (description, prompt, background = false) =>
      call("agent", { description, prompt, subagent_type: "general-purpose", run_in_background: background }),
    shell: (command) => call("run_shell_command", { command, is_background: false }),
    finish: say,
    list: (todos) => [call("todo_write", { todos })],
    can: { nest: true, background: true, keepIds: true, countTokens: true },
  },
};
