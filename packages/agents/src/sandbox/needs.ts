import { homedir } from "node:os";
import path from "node:path";
import type { Agent, PresetName } from "../agent.js";
import type { Environment } from "../host.js";
import { readText } from "../read-text.js";
import {
  loginVariables,
  presetNeeds,
  providerVariables,
  type SandboxNeeds,
} from "./preset-needs.js";

/** Claude Code's settings for commands that print or refresh its key. */
const loginCommandKeys = ["apiKeyHelper", "awsCredentialExport", "awsAuthRefresh"];

/**
 * What to open in a sandbox for this agent alone. `env` is the user's, outside the sandbox.
 * Ask before any agent runs, since one can replace a setting that is a link.
 */
export function getSandboxNeeds(agent: Agent, env: Environment = process.env): SandboxNeeds {
  const preset = findPreset(agent);
  // An unknown agent's provider is unknown too.
  const own = preset ? presetNeeds[preset](env, env.HOME || homedir()) : { env: providerVariables };
  const needs = { loginFolders: [], read: [], write: [], env: [], setEnv: {}, ...own };
  const settings = needs.loginFolders.flatMap((folder) =>
    Object.keys(folder.settings)
      .filter((name) => /\.(?:json|toml)$/.test(name))
      .map((name) => readText(path.join(folder.path, name))),
  );
  return {
    ...needs,
    commands: findSettings(settings, ["command"]),
    loginCommands: findSettings(settings, loginCommandKeys),
  };
}

/** The strings under these keys in JSON or TOML. Some files may have comments, so none is parsed. */
function findSettings(texts: string[], keys: string[]): string[] {
  const value = String.raw`"((?:[^"\\]|\\.)*)"|'([^'\n]*)'`;
  const pattern = new RegExp(String.raw`\b(?:${keys.join("|")})"?\s*[:=]\s*(?:${value})`, "g");
  return Array.from(
    texts.join("\n").matchAll(pattern),
    ([, escaped = "", literal]) => literal ?? escaped.replace(/\\(["\\/])/g, "$1"),
  );
}

/** Where agents and model providers keep credentials, for hiding them from everything else. */
export function listAgentCredentials(env: Environment = process.env): {
  paths: string[];
  variables: string[];
} {
  const all = Object.values(presetNeeds).map((describe) => describe(env, env.HOME || homedir()));
  return {
    paths: [
      "~/.claude.json",
      ...all.flatMap((needs) => needs.loginFolders ?? []).map((folder) => folder.path),
    ],
    variables: [
      ...providerVariables,
      ...loginVariables,
      ...all.flatMap((needs) => needs.env ?? []).filter((name) => !name.includes("*")),
    ],
  };
}

/** An ACP command may start a preset's program or its adapter, such as `npx codex-acp`. */
function findPreset(agent: Agent): PresetName | undefined {
  if (agent.protocol === "stream") return undefined;
  if (agent.protocol !== "acp") return agent.protocol;
  const words = [agent.command].flat().flatMap((text) => text.split(/\s+/));
  const programs = words.slice(0, 3).map((word) => path.basename(word).split(/[-@]/)[0]);
  return (Object.keys(presetNeeds) as PresetName[]).find((name) => programs.includes(name));
}
