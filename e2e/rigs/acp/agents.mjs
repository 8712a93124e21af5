// Prepares a throwaway HOME in which a real agent talks only to the loopback model.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';

const KEY = 'scripted';
const PATH = [dirname(process.execPath), join(import.meta.dirname, '../../../node_modules/.bin'), process.env.PATH].join(delimiter);

// Each entry gives the command line, extra variables and files under HOME.
// `todos` turns the agent's own todo tool on or off. With null its settings say nothing of it.
const AGENTS = {
  qwen: ({ url, todos }) => ({
    argv: ['qwen', '--acp'],
    env: { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: KEY, OPENAI_MODEL: 'scripted' },
    config: ['.qwen/settings.json', {
      security: { auth: { selectedType: 'openai' } },
      general: { enableAutoUpdate: false },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      ui: { enableFollowupSuggestions: false },
      memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false, enableAutoSkill: false },
      tools: { approvalMode: 'default', ...(todos !== null && { todoWrite: { enabled: todos } }) },
      ...(todos !== null && { experimental: { sessionWorkflow: todos } }),
    }],
  }),
  claude: ({ url, todos }) => ({
    argv: ['claude-agent-acp'],
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
      CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
      DISABLE_TELEMETRY: '1',
      DISABLE_ERROR_REPORTING: '1',
      DISABLE_AUTOUPDATER: '1',
      ...(todos !== null && { CLAUDE_CODE_ENABLE_TODO_TOOLS: todos ? '1' : '0' }),
    },
    config: ['.claude/settings.json', { permissions: { defaultMode: 'default' } }],
  }),
  opencode: ({ url }) => ({
    argv: ['opencode', 'acp'],
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      npm_config_offline: 'true',
    },
    config: ['.config/opencode/opencode.json', {
      autoupdate: false,
      share: 'disabled',
      model: 'loopback/scripted',
      enabled_providers: ['loopback'],
      provider: {
        loopback: {
          npm: '@ai-sdk/openai-compatible',
          options: { baseURL: `${url}/v1`, apiKey: KEY },
          models: { scripted: { name: 'scripted' } },
        },
      },
    }],
  }),
  codex: ({ url }) => ({
    argv: ['codex-acp'],
    env: { OPENAI_API_KEY: KEY },
    config: ['.codex/config.toml', `model = "scripted"
model_provider = "loopback"
model_providers.loopback = { name = "loopback", base_url = "${url}/v1", env_key = "OPENAI_API_KEY", wire_api = "responses" }
analytics.enabled = false
check_for_update_on_startup = false
`],
  }),
  gemini: ({ url }) => ({
    argv: ['gemini', '--acp', '--model', 'gemini-2.5-pro'],
    env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY },
    config: ['.gemini/settings.json', {
      security: { auth: { selectedType: 'gemini-api-key' }, folderTrust: { enabled: false } },
      general: { enableAutoUpdate: false },
      privacy: { usageStatisticsEnabled: false },
    }],
  }),
};

function merge(base, extra) {
  const isTable = (value) => value?.constructor === Object;
  if (!isTable(base) || !isTable(extra)) return extra;
  return { ...base, ...Object.fromEntries(Object.entries(extra).map(([key, value]) => [key, merge(base[key], value)])) };
}

export const agentNames = Object.keys(AGENTS);

/**
 * Returns { command, args, env, cwd, home, remove }. The agent's program is looked up on PATH.
 * `wrap` goes in front of the command line, `settings` is merged into the agent's own settings
 * file, and `env` into its variables. Of the caller's environment only PATH is passed on.
 */
export function prepare(name, { url, todos = true, wrap = [], settings = {}, env = {} }) {
  if (!AGENTS[name]) throw new Error(`unknown agent ${name}; known: ${agentNames.join(', ')}`);
  const agent = AGENTS[name]({ url, todos });
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'acp-home-')));
  const cwd = join(home, 'project');
  const file = join(home, agent.config[0]);
  const [, defaults] = agent.config;
  mkdirSync(cwd);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, typeof defaults === 'string' ? defaults : JSON.stringify(merge(defaults, settings), null, 2));
  writeFileSync(join(cwd, 'notes.txt'), 'Exports use CSV.\n');

  const [command, ...args] = [...wrap, ...agent.argv];
  // The model refuses to tunnel, so as a proxy it is a dead end for any other request.
  const deadEnd = { HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: '127.0.0.1,localhost' };
  return {
    command,
    args,
    env: { PATH, HOME: home, LANG: 'C.UTF-8', NO_BROWSER: '1', ...deadEnd, ...agent.env, ...env },
    cwd,
    home,
    remove: () => rmSync(home, { recursive: true, force: true, maxRetries: 3 }),
  };
}
