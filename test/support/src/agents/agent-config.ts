import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";

/**
 * Points Codex, Gemini CLI and OpenCode at the scripted model, with as few retries as each allows.
 * Gemini trusts the project, as it would after a user's first session there. Files that the test
 * wrote first are kept.
 */
export function writeAgentConfigs(home: string, project: string, apiUrl: string): void {
  const files = {
    ".codex/config.toml": [
      'model = "gpt-5.5"',
      'model_provider = "mock"',
      "[model_providers.mock]",
      'name = "mock"',
      `base_url = "${apiUrl}/v1"`,
      'wire_api = "responses"',
      'env_key = "OPENAI_API_KEY"',
      "request_max_retries = 0",
      "stream_max_retries = 0",
      "",
    ].join("\n"),
    ".gemini/settings.json": JSON.stringify({
      security: { auth: { selectedType: "gemini-api-key" } },
      model: { name: "gemini-2.5-pro" },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false, maxAttempts: 1 },
    }),
    ".gemini/trustedFolders.json": JSON.stringify({ [project]: "TRUST_FOLDER" }),
    ".config/opencode/opencode.json": JSON.stringify({
      model: "anthropic/claude-sonnet-4-5",
      autoupdate: false,
      provider: { anthropic: { options: { baseURL: `${apiUrl}/v1`, apiKey: "dummy" } } },
    }),
  };
  for (const [name, text] of Object.entries(files)) {
    const file = path.join(home, name);
    mkdirSync(path.dirname(file), { recursive: true });
    if (!existsSync(file)) writeFileSync(file, text);
  }
}
