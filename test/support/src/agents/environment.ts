import { mkdirSync, symlinkSync } from "node:fs";
import path from "node:path";
import { withoutSandbox } from "../sandbox.js";
import { scratchFolder } from "../scratch.js";
import { writeAgentConfigs } from "./agent-config.js";
import { linkAgents } from "./installation.js";
import { apiPort, systemFolders } from "./namespace.js";

export const apiKey = "key-for-the-local-mock";

export interface EnvironmentOptions {
  /** The project. Default: a scratch folder. */
  cwd?: string;
  /** `HOME`. Default: a scratch folder. */
  home?: string;
  /** `CLAUDE_CONFIG_DIR`. Default: `.claude` in `home`. */
  configDir?: string;
  /** `CLAUDE_CODE_TASK_LIST_ID`. */
  list?: string;
  /** More variables. `undefined` removes one. */
  env?: NodeJS.ProcessEnv;
}

export interface Environment {
  cwd: string;
  home: string;
  configDir: string;
  apiSocket: string;
  env: NodeJS.ProcessEnv;
}

/** Makes the folders and variables of one run. Nothing is inherited from the test's process. */
export function prepareEnvironment(options: EnvironmentOptions): Environment {
  const scratch = scratchFolder();
  const bin = path.join(scratch, "bin");
  const temporary = path.join(scratch, "tmp");
  const { cwd = path.join(scratch, "project"), home = path.join(scratch, "home") } = options;
  const { configDir = path.join(home, ".claude") } = options;
  for (const folder of [bin, temporary, cwd, home, configDir]) {
    mkdirSync(folder, { recursive: true });
  }
  linkAgents(bin);
  symlinkSync(process.execPath, path.join(bin, "node"));
  const apiUrl = `http://127.0.0.1:${apiPort}`;
  writeAgentConfigs(home, cwd, apiUrl);

  const env = {
    ...withoutSandbox,
    TMPDIR: temporary,
    SHELL: "/bin/bash",
    TERM: "xterm-256color",
    CLAUDE_CONFIG_DIR: configDir,
    CLAUDE_CODE_TMPDIR: temporary,
    CLAUDE_CODE_TASK_LIST_ID: options.list,
    CLAUDE_CODE_ENABLE_TASKS: "1",
    CLAUDE_CODE_ENABLE_TODO_TOOLS: "1",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    DISABLE_AUTOUPDATER: "1",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    ...options.env,
    HOME: home,
    PATH: [bin, options.env?.PATH ?? [], systemFolders].flat().join(":"),
    // A key would take the place of the subscription that the test asks for.
    ANTHROPIC_API_KEY: options.env?.CLAUDE_CODE_OAUTH_TOKEN ? undefined : apiKey,
    ANTHROPIC_BASE_URL: apiUrl,
    OPENAI_API_KEY: apiKey,
    GEMINI_API_KEY: apiKey,
    GOOGLE_GEMINI_BASE_URL: apiUrl,
  };
  return { cwd, home, configDir, apiSocket: path.join(scratch, "api.sock"), env };
}
