// Made-up transcripts in Qwen Code's dialect, for plans that are too large or too odd to get from the real one.

export class Recording {
  #lines = [];
  #taken = 0;
  #time = 0;
  #requests = 0;
  #turn;
  #plan = 0;
  #todos = [];

  constructor({ agent = "Qwen Code", folder = "/home/user/shop", start = Date.UTC(2026, 0, 12, 9, 30) } = {}) {
    const availableModes = [{ id: "plan", name: "Plan" }, { id: "default", name: "Default" }];
    this.#answer(this.#ask("client", "initialize", {}), { agentInfo: { name: "qwen-code", title: agent } });
    this.#answer(this.#ask("client", "session/new", { cwd: folder }), {
      sessionId: "s",
      modes: { currentModeId: "default", availableModes },
    });
    this.#lines[0].start = start;
  }

  wait(seconds) {
    this.#time += seconds * 1000;
    return this.say("");
  }

  prompt(text) {
    this.#turn = this.#ask("client", "session/prompt", { sessionId: "s", prompt: [{ type: "text", text }] });
    return this;
  }

  endTurn() {
    return this.#answer(this.#turn, { stopReason: "end_turn" });
  }

  /** `by` is the subagent that speaks, if it is not the main agent. */
  say(text, by, sessionUpdate = "agent_message_chunk") {
    return this.#update({ sessionUpdate, content: { type: "text", text }, _meta: { parentToolCallId: by } });
  }

  think(text, by) {
    return this.say(text, by, "agent_thought_chunk");
  }

  /** Starts a new plan from rows of [id, content, ...blockedBy]. */
  plan(rows) {
    this.#plan += 1;
    this.#todos = rows.map(([id, content, ...blockedBy]) => ({
      content,
      status: "pending",
      _meta: { qwenTodo: { id, blockedBy } },
    }));
    return this.mark();
  }

  mark(status, ...ids) {
    this.#todos = this.#todos.map((todo) => (ids.includes(todo._meta.qwenTodo.id) ? { ...todo, status } : todo));
    return this.#update({ sessionUpdate: "plan", entries: this.#todos, _meta: { qwenTodoPlan: { id: `p${this.#plan}` } } });
  }

  /** A tool call, which is still running unless it has an `answer`. */
  tool(toolName, title, { by, input, answer } = {}) {
    const content = answer ? [{ type: "content", content: { type: "text", text: answer } }] : [];
    return this.#update({
      sessionUpdate: "tool_call",
      toolCallId: `call-${this.#lines.length}`,
      status: answer ? "completed" : "in_progress",
      title,
      content,
      rawInput: input,
      _meta: { toolName, parentToolCallId: by },
    });
  }

  spawn(id, todo, description, { by, prompt = description } = {}) {
    return this.#update({
      sessionUpdate: "tool_call",
      toolCallId: id,
      status: "in_progress",
      title: `Agent: ${description}`,
      rawInput: { description, prompt, todo_id: todo },
      _meta: { toolName: "agent", parentToolCallId: by },
    });
  }

  finish(id, result, { status = "completed", tokens } = {}) {
    const rawOutput = { type: "task_execution", status, result, executionSummary: { totalTokens: tokens } };
    return this.#update({ sessionUpdate: "tool_call_update", toolCallId: id, status: "completed", rawOutput });
  }

  /** A request for permission, which stays open unless it has an `answer`: "yes" or "no". */
  request(toolCall, { answer, names = ["Allow", "Reject"] } = {}) {
    const options = [
      { optionId: "yes", name: names[0], kind: "allow_once" },
      { optionId: "no", name: names[1], kind: "reject_once" },
    ];
    const params = { sessionId: "s", options, toolCall: { toolCallId: `call-${this.#lines.length}`, ...toolCall } };
    const id = this.#ask("agent", "session/request_permission", params);
    return answer ? this.#add("client", { id, result: { outcome: { outcome: "selected", optionId: answer } } }) : this;
  }

  /** The agent's updates since the last call, as it would write them. */
  takeUpdates() {
    const updates = this.#lines.slice(this.#taken).filter(({ msg }) => msg.method === "session/update");
    this.#taken = this.#lines.length;
    return updates.map(({ msg }) => `${JSON.stringify(msg)}\n`).join("");
  }

  toString() {
    return this.#lines.map((line) => `${JSON.stringify(line)}\n`).join("");
  }

  #update(update) {
    return this.#add("agent", { method: "session/update", params: { sessionId: "s", update } });
  }

  #ask(from, method, params) {
    this.#add(from, { id: ++this.#requests, method, params });
    return this.#requests;
  }

  #answer(id, result) {
    return this.#add("agent", { id, result });
  }

  #add(from, message) {
    this.#lines.push({ t: this.#time, from, msg: { jsonrpc: "2.0", ...message } });
    return this;
  }
}

/** A plan of `count` steps in layers, each waiting for up to two near it in the layer before. A third is done. */
export function largePlan(count) {
  const height = Math.ceil(Math.sqrt(count));
  const rows = Array.from({ length: count }, (_, index) => {
    const [row, above] = [index % height, index - height];
    const near = [above, above + (index % 3 === 0 && row + 1 < height ? 1 : 0)].filter(() => above >= 0);
    return [`s${index}`, `Move module ${index + 1} to the new client`, ...new Set(near.map((other) => `s${other}`))];
  });
  const recording = new Recording().prompt(`Move ${count} modules to the new client`).plan(rows);
  const ids = rows.map(([id]) => id);
  for (let first = 0; first < count; first += height) {
    const layer = ids.slice(first, first + height);
    recording.mark("in_progress", ...layer);
    for (const id of layer) recording.spawn(`run-${id}`, id, `Port ${id}`).tool("edit", "Edit: client.rs", { by: `run-${id}` });
    recording.wait(40);
    if (first >= count / 3) return recording.finish(`run-${layer[0]}`, "The tests fail.", { status: "failed" });
    for (const id of layer) recording.wait(1).finish(`run-${id}`, "Done.", { tokens: 4200 });
    recording.mark("completed", ...layer);
  }
  return recording;
}
