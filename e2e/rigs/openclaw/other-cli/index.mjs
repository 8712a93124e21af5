// A runtime that planrail does not know: Claude Code under another name. Only the gateway's tools reach the hooks.
const args = ["--print", "--output-format", "stream-json", "--verbose", "--allowedTools", "Bash,mcp__openclaw__*"];

export default {
  id: "other-cli",
  register(api) {
    const config = { command: "claude", args, output: "jsonl", jsonlDialect: "claude-stream-json", input: "stdin", modelArg: "--model", sessionMode: "none" };
    api.registerCliBackend({ id: "other-cli", bundleMcp: true, bundleMcpMode: "claude-config-file", config });
  },
};
