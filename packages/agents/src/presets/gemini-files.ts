import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import type { AgentRun } from "../agent-run.js";
import type { Environment } from "../host.js";
import { readText } from "../read-text.js";

const systemFolder =
  process.platform === "darwin" ? "/Library/Application Support/GeminiCli" : "/etc/gemini-cli";

/** The text of every settings file that Gemini CLI may read. */
export function readSettings({ env, cwd }: AgentRun): string {
  const files = [
    env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH ?? path.join(systemFolder, "system-defaults.json"),
    env.GEMINI_CLI_SYSTEM_SETTINGS_PATH ?? path.join(systemFolder, "settings.json"),
    findConfigFile("settings.json", env),
    path.join(cwd, ".gemini", "settings.json"),
  ];
  return files.map(readText).join("\n");
}

/** The text of the policy files in a folder. */
export function readPolicies(folder: string): string {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names
    .filter((name) => name.endsWith(".toml"))
    .map((name) => readText(path.join(folder, name)))
    .join("\n");
}

export function findConfigFile(name: string, env: Environment): string {
  return path.join(env.GEMINI_CLI_HOME || env.HOME || homedir(), ".gemini", name);
}
