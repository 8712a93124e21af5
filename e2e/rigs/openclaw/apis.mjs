// The three model APIs that the gateway's runtimes speak. Each reads a request as chat messages and tools, and writes a reply.
import { sendJson, sleep } from "./util.mjs";

export const textOf = (content) => (typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("\n"));

function streamEvents(res, events) {
  res.writeHead(200, { "content-type": "text/event-stream" });
  res.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
}

/** OpenAI's chat completions, for the gateway's own runtime. */
const completions = {
  messages: ({ messages = [] }) => messages.map(({ role, content }) => ({ role, text: textOf(content) })),
  tools: ({ tools = [] }) => tools.map((tool) => tool.function.name),
  async answer(res, { body, tools }, { id, text, calls, usage, wordMs }) {
    // The host hides most tools behind its `tool_call` wrapper.
    const isHidden = (name) => !tools.includes(name) && tools.includes("tool_call");
    const toolCalls = calls.map(({ id, name, args, json }, index) => {
      const called = isHidden(name) ? { name: "tool_call", arguments: JSON.stringify({ id: name, args }) } : { name, arguments: json };
      return { index, id, type: "function", function: called };
    });
    const finish_reason = calls.length ? "tool_calls" : "stop";
    const counted = { prompt_tokens: usage.input, completion_tokens: usage.output, total_tokens: usage.input + usage.output };
    const head = { id: `chatcmpl-${id}`, created: Math.floor(Date.now() / 1000), model: body.model };
    if (!body.stream) {
      const message = { role: "assistant", content: text ?? null, tool_calls: calls.length ? toolCalls : undefined };
      return sendJson(res, 200, { ...head, object: "chat.completion", choices: [{ index: 0, message, finish_reason }], usage: counted });
    }
    res.writeHead(200, { "content-type": "text/event-stream" });
    const emit = (part) => res.write(`data: ${JSON.stringify({ ...head, object: "chat.completion.chunk", ...part })}\n\n`);
    const delta = (value) => emit({ choices: [{ index: 0, delta: value, finish_reason: null }] });
    delta({ role: "assistant" });
    for (const word of text?.match(/\s*\S+\s*/g) ?? []) {
      delta({ content: word });
      if (wordMs) await sleep(wordMs, undefined, { ref: false });
    }
    if (calls.length) delta({ tool_calls: toolCalls });
    emit({ choices: [{ index: 0, delta: {}, finish_reason }] });
    emit({ choices: [], usage: counted });
    res.end("data: [DONE]\n\n");
  },
};

/** Those that are declared, and those that a search has found since. A tool may be in a namespace. */
function toolsOfCodex({ tools = [], input = [] }) {
  const declared = tools.concat(input.flatMap((item) => item.tools ?? []));
  return declared.flatMap((tool) => (tool.tools ? tool.tools.map((member) => ({ ...member, namespace: tool.name })) : { name: tool.type, ...tool }));
}

/** OpenAI's responses, for Codex. */
const responses = {
  messages({ instructions = "", input = [] }) {
    const read = ({ type = "message", role, content, output, tools }) => {
      if (type === "message") return { role, text: textOf(content) };
      if (type.endsWith("_call")) return { role: "assistant", text: "" };
      return type.endsWith("_output") ? { role: "tool", text: tools ? JSON.stringify(tools) : textOf(output) } : [];
    };
    return [{ role: "system", text: instructions }, ...input.flatMap(read)];
  },
  tools: (body) => toolsOfCodex(body).map((tool) => tool.name),
  answer(res, { body }, { id, text, calls, usage }) {
    const offered = toolsOfCodex(body);
    const said = text ? [{ type: "message", id: `msg_${id}`, role: "assistant", content: [{ type: "output_text", text }] }] : [];
    const called = calls.map(({ id: call_id, name, args, json }) => {
      const tool = offered.find((it) => it.name === name);
      // A script says `exec` on every runtime. Where Codex has its own shell, that is its word for running JavaScript.
      if (name === "exec" && args.command && offered.some((it) => it.name === "exec_command")) {
        return { type: "function_call", call_id, name: "exec_command", arguments: JSON.stringify({ cmd: args.command, workdir: args.workdir }) };
      }
      // Codex runs a deferred tool of the gateway's whether or not the model has searched for it.
      const { type, namespace } = tool ?? { namespace: "openclaw" };
      if (type === "tool_search") return { type: "tool_search_call", call_id, execution: "client", arguments: args };
      return type === "custom" ? { type: "custom_tool_call", call_id, name, namespace, input: json } : { type: "function_call", call_id, name, namespace, arguments: json };
    });
    const counted = { input_tokens: usage.input, output_tokens: usage.output, total_tokens: usage.input + usage.output };
    streamEvents(res, [
      { type: "response.created", response: { id } },
      ...[...said, ...called].map((item) => ({ type: "response.output_item.done", item })),
      { type: "response.completed", response: { id, usage: counted } },
    ]);
  },
};

const GATEWAY_TOOL = "mcp__openclaw__";

/** Anthropic's messages, for Claude Code. */
const messages = {
  messages({ system, messages }) {
    const read = [{ role: "system", text: textOf(system) }];
    for (const { role, content } of messages) {
      const results = [content].flat().filter((block) => block.type === "tool_result");
      // What a hook adds to a prompt comes after it, as a system message.
      if (role === "system") read.at(-1).text += `\n${textOf(content)}`;
      else read.push(...(results.length ? results.map((result) => ({ role: "tool", text: textOf(result.content) })) : [{ role, text: textOf(content) }]));
    }
    return read;
  },
  tools: ({ tools = [] }) => tools.map(({ name }) => name.replace(GATEWAY_TOOL, "")),
  answer(res, { body }, { id, text, calls, usage }) {
    const declared = (body.tools ?? []).map((tool) => tool.name);
    const nameOf = (name) => [GATEWAY_TOOL + name, name === "exec" && "Bash"].find((it) => declared.includes(it)) ?? name;
    const blocks = [
      ...(text ? [{ start: { type: "text", text: "" }, delta: { type: "text_delta", text } }] : []),
      ...calls.map(({ id, name, json }) => ({ start: { type: "tool_use", id, name: nameOf(name), input: {} }, delta: { type: "input_json_delta", partial_json: json } })),
    ];
    streamEvents(res, [
      { type: "message_start", message: { id, type: "message", role: "assistant", model: body.model, content: [], usage: { input_tokens: usage.input, output_tokens: 0 } } },
      ...blocks.flatMap(({ start, delta }, index) => [
        { type: "content_block_start", index, content_block: start },
        { type: "content_block_delta", index, delta },
        { type: "content_block_stop", index },
      ]),
      { type: "message_delta", delta: { stop_reason: calls.length ? "tool_use" : "end_turn" }, usage: { output_tokens: usage.output } },
      { type: "message_stop" },
    ]);
  },
};

export const APIS = { "/v1/chat/completions": completions, "/v1/responses": responses, "/v1/messages": messages };
