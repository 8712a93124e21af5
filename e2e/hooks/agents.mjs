// How each agent's model spawns, runs a command and keeps its own list, so that one story can be played by all.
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
