import { existsSync, readdirSync } from "node:fs";
import path from "node:path";
import { parseEnv } from "node:util";
import type { PresetName } from "../agent.js";
import type { Environment } from "../host.js";
import { readText } from "../read-text.js";

/** A folder that holds an agent's login beside its settings. A folder's name ends in "/". */
export interface LoginFolder {
  path: string;
  /** The beginnings of the names that must stay writable and shared with the user. */
  writable: string[];
  /** Sessions, logs and caches, which a sandbox keeps apart from the user's. */
  private: string[];
  /** What the agent would run or obey, each with the content that means "none". */
  settings: Record<string, string>;
}

/** What an agent needs inside a sandbox. It fits a scope of `@tasks/sandbox`. */
export interface SandboxNeeds {
  loginFolders: LoginFolder[];
  read: string[];
  write: string[];
  /** The variables that hold its provider's credentials. `*` stands for any characters. */
  env: string[];
  /** A value that starts with `~/` leads into the private home. */
  setEnv: Record<string, string>;
  /** The hooks and servers in its settings. A hook that cannot start would deny nothing. */
  commands: string[];
  /** The commands in its settings that get its key. */
  loginCommands: string[];
}

type Describe = (env: Environment, home: string) => Partial<SandboxNeeds>;

const anthropicKeys = ["ANTHROPIC_*KEY", "ANTHROPIC_*TOKEN", "ANTHROPIC_CUSTOM_HEADERS"];
const openAiKeys = ["OPENAI_*KEY", "AZURE_OPENAI_*KEY"];
const googleKeys = ["GEMINI_API_KEY", "GOOGLE_*API_KEY"];
const otherKeys = ["OPENROUTER", "XAI", "GROQ", "MISTRAL", "DEEPSEEK", "TOGETHER", "FIREWORKS"].map(
  (provider) => `${provider}_API_KEY`,
);

/** The keys of model providers, for an agent that can use any of them. */
export const providerVariables: string[] = [
  ...anthropicKeys,
  ...openAiKeys,
  ...googleKeys,
  ...otherKeys,
];

/** The logins of single agents. */
export const loginVariables: string[] = [
  "CLAUDE_CODE_OAUTH_*",
  "CODEX_API_KEY",
  "CODEX_ACCESS_TOKEN",
  "OPENCODE_API_KEY",
];

const aws = { read: ["~/.aws"], env: ["AWS_*"] };

function getGoogleCloud(env: Environment): Pick<SandboxNeeds, "read" | "env"> {
  const file =
    env.GOOGLE_APPLICATION_CREDENTIALS || "~/.config/gcloud/application_default_credentials.json";
  return { read: [file], env: ["GOOGLE_APPLICATION_CREDENTIALS"] };
}

function toFolders(names: string): string[] {
  return names.split(" ").map((name) => `${name}/`);
}

function toEmptyFolders(names: string): Record<string, string> {
  return Object.fromEntries(toFolders(names).map((name) => [name, ""]));
}

function readSettingsVariables(file: string): Environment {
  try {
    return { ...JSON.parse(readText(file)).env };
  } catch {
    // The agent says what is wrong with its settings.
    return {};
  }
}

const claude: Describe = (env, home) => {
  const location = path.resolve(home, env.CLAUDE_CONFIG_DIR || ".claude");
  const own = { ...env, ...readSettingsVariables(path.join(location, "settings.json")) };
  const isOn = (value = ""): boolean => !/^(?:|0|false)$/i.test(value);
  const clouds = [
    ...(isOn(own.CLAUDE_CODE_USE_BEDROCK) ? [aws] : []),
    ...(isOn(own.CLAUDE_CODE_USE_VERTEX) ? [getGoogleCloud(own)] : []),
  ];
  const folder: LoginFolder = {
    path: location,
    writable: [".credentials.json"],
    private: [
      ...toFolders("projects sessions session-env shell-snapshots file-history backups debug"),
      ...toFolders("teams todos plans cache paste-cache ide state rm-guard"),
      "history.jsonl",
      // Task lists, with their hooks and workspaces, are hidden whole.
      "tasks",
    ],
    settings: {
      "settings.json": "{}\n",
      "settings.local.json": "{}\n",
      "CLAUDE.md": "",
      // It lists MCP servers, and is in this folder only if the folder was moved.
      ...(env.CLAUDE_CONFIG_DIR && { ".claude.json": "{}\n" }),
      ...toEmptyFolders("hooks agents commands skills rules plugins output-styles workflows tasks"),
    },
  };
  return {
    loginFolders: [folder],
    read: ["~/.claude.json", ...clouds.flatMap((cloud) => cloud.read)],
    // On macOS its login is a Keychain item.
    write: process.platform === "darwin" ? ["~/Library/Keychains"] : [],
    env: [...anthropicKeys, "CLAUDE_CODE_OAUTH_*", ...clouds.flatMap((cloud) => cloud.env)],
    // Its default is in /tmp, which macOS cannot make private.
    setEnv: { CLAUDE_CODE_TMPDIR: "~/.claude-tmp" },
  };
};

const codex: Describe = (env, home) => {
  const folder: LoginFolder = {
    path: path.resolve(home, env.CODEX_HOME || ".codex"),
    writable: [
      "auth.json",
      ".credentials.json",
      "installation_id",
      "models_cache.json",
      "session_index.jsonl",
    ],
    private: [
      ...toFolders("sessions archived_sessions shell_snapshots thread-writer-locks log tmp .tmp"),
      "history.jsonl",
    ],
    settings: {
      "config.toml": "",
      "hooks.json": '{ "hooks": {} }\n',
      ".env": "",
      "AGENTS.md": "",
      "AGENTS.override.md": "",
      ...toEmptyFolders("agents prompts rules skills plugins"),
    },
  };
  const text = readText(path.join(folder.path, "config.toml"));
  const ownKeys = Array.from(text.matchAll(/\benv_key\s*=\s*["'](\w+)/g), ([, name = ""]) => name);
  return {
    loginFolders: [folder],
    read: ["~/.agents"],
    env: [...openAiKeys, "CODEX_API_KEY", "CODEX_ACCESS_TOKEN", ...ownKeys],
    setEnv: { CODEX_SQLITE_HOME: "~/.codex-state" },
  };
};

const geminiVariable =
  /^GEMINI_(?!CLI_)|^GOOGLE_(?:API_KEY|APPLICATION_CREDENTIALS|CLOUD_(?:PROJECT|LOCATION)|GENAI_|(?:GEMINI|VERTEX)_BASE_URL)/;

const gemini: Describe = (env, home) => {
  const location = path.resolve(home, env.GEMINI_CLI_HOME || ".", ".gemini");
  const files = [location, home].map((each) => path.join(each, ".env")).filter(existsSync);
  // It reads only the first. But with `~/.env` there, a confined agent could have made that one.
  const file = files.length === 1 ? files[0] : undefined;
  const saved = Object.entries(parseEnv(file ? readText(file) : "")).filter(
    ([name]) => geminiVariable.test(name) && env[name] === undefined,
  );
  const own = { ...env, ...Object.fromEntries(saved) };
  const cloud =
    own.GOOGLE_GENAI_USE_VERTEXAI || own.GOOGLE_CLOUD_PROJECT ? [getGoogleCloud(own)] : [];
  const folder: LoginFolder = {
    path: location,
    writable: [
      ...[
        "oauth_creds.json",
        "gemini-credentials.json",
        "google_accounts.json",
        "mcp-oauth-tokens",
      ],
      ...["installation_id", "projects.json"],
    ],
    private: toFolders("tmp history"),
    settings: {
      "settings.json": "{}\n",
      "trustedFolders.json": "{}\n",
      "GEMINI.md": "",
      // Gemini CLI reads only the first that it finds, so an empty one would hide the user's.
      ...(!existsSync(path.join(home, ".env")) && { ".env": "" }),
      ...toEmptyFolders("hooks agents commands skills extensions policies"),
    },
  };
  return {
    loginFolders: [folder],
    read: ["~/.agents", ...cloud.flatMap((each) => each.read)],
    env: [...googleKeys, ...cloud.flatMap((each) => each.env)],
    setEnv: {
      // `~/.env` stays hidden, since it may hold other secrets too.
      ...(file === path.join(home, ".env") && Object.fromEntries(saved)),
      // It cannot start a container or another Seatbelt profile from inside.
      GEMINI_SANDBOX: "false",
    },
  };
};

const opencode: Describe = (env, home) => {
  const folder: LoginFolder = {
    path: path.resolve(home, env.XDG_DATA_HOME || ".local/share", "opencode"),
    writable: ["auth.json", "mcp-auth.json"],
    private: [
      ...toFolders("log snapshot storage repos tool-output worktree"),
      "opencode.db",
      "opencode.db-wal",
    ],
    settings: toEmptyFolders("bin"),
  };
  // It cannot start unless it can add files to this folder, so only the entries are shared.
  const config = path.resolve(home, env.XDG_CONFIG_HOME || ".config", "opencode");
  const settings = existsSync(config) ? readdirSync(config) : [];
  return {
    loginFolders: [folder],
    read: [
      ...settings.map((name) => path.join(config, name)),
      ...[env.OPENCODE_CONFIG, env.OPENCODE_CONFIG_DIR].flatMap((each) => each || []),
      ...["~/.opencode", "~/.agents"],
    ],
    env: [
      ...providerVariables,
      "OPENCODE_API_KEY",
      "OPENCODE_CONFIG_CONTENT",
      "AWS_BEARER_TOKEN_BEDROCK",
    ],
    setEnv: { OPENCODE_DB: "~/opencode.db" },
  };
};

export const presetNeeds: Record<PresetName, Describe> = { claude, codex, gemini, opencode };
