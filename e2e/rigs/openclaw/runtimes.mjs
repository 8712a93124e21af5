// What puts an agent of the rig's gateway on another runtime than its own. Each runtime is the real program, fetched from npm.
import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { installPlugin, npmOfCaller } from "./npm.mjs";

const KEY = "scripted";

async function installClaude(gateway, url) {
  const prefix = join(gateway.home, "claude");
  await gateway.run("npm", ["install", "--global", "--prefix", prefix, "@anthropic-ai/claude-code@2.1.358"], npmOfCaller());
  const provider = { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: KEY };
  Object.assign(gateway.env, provider, {
    PATH: [join(prefix, "bin"), gateway.env.PATH].join(delimiter),
    // The gateway keeps a provider's variables from Claude Code, unless they are named here.
    OPENCLAW_LIVE_CLI_BACKEND_PRESERVE_ENV: Object.keys(provider).join(),
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
    DISABLE_TELEMETRY: "1",
  });
}

const RUNTIMES = {
  codex: {
    model: "openai/gpt-5.5",
    plugins: ["openai", "codex"],
    async install(gateway, url, agents) {
      await installPlugin(gateway, "codex", "2026.9.5");
      gateway.env.OPENAI_API_KEY = KEY;
      for (const home of agents.map((agent) => join(gateway.stateDir, "agents", agent, "agent/codex-home"))) {
        mkdirSync(home, { recursive: true });
        writeFileSync(join(home, "config.toml"), [`openai_base_url = "${url}/v1"`, "check_for_update_on_startup = false", "analytics.enabled = false", ""].join("\n"));
      }
    },
  },
  "claude-cli": {
    model: "anthropic/claude-sonnet-5",
    plugins: ["anthropic"],
    install: installClaude,
  },
  "other-cli": {
    model: "other-cli/claude-sonnet-5",
    plugins: ["other-cli"],
    async install(gateway, url) {
      await installClaude(gateway, url);
      await gateway.cli("plugins", "install", "--link", join(import.meta.dirname, "other-cli"), "--force", "--accept-capabilities");
    },
  },
};

/** Puts every agent on `name`, with the scripted model behind it. Call it from `install`. */
export async function useRuntime(name, gateway, agents = ["main"]) {
  const { model, plugins, install } = RUNTIMES[name];
  const url = new URL(gateway.config().models.providers.rig.baseUrl).origin;
  await install(gateway, url, agents);
  // The model's server tunnels nothing, so as a proxy it ends any request that is meant for a real service.
  Object.assign(gateway.env, { HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: "127.0.0.1,localhost" });
  gateway.configure({
    models: { mode: undefined },
    // A utility model would be asked at the provider itself, past the runtime.
    agents: { defaults: { model: { primary: model }, utilityModel: "", models: { [model]: { agentRuntime: { id: name } } } } },
    plugins: { allow: [...new Set([...gateway.config().plugins.allow, ...plugins])] },
  });
}
