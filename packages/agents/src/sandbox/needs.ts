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

/** What to open in a sandbox for this agent alone. `env` is the user's, outside the sandbox. */
export function getSandboxNeeds(agent: Agent, env: Environment = process.env): SandboxNeeds {
  const preset = findPreset(agent);
  // An unknown agent's provider is unknown too.
  const own = preset ? presetNeeds[preset](env, env.HOME || homedir()) : { env: providerVariables };
  return { loginFolders: [], read: [], write: [], env: [], setEnv: {}, ...own };
}

/** The commands in the user's settings for this agent. A hook that cannot start would deny nothing. */
export function listSettingsCommands(agent: Agent, env: Environment = process.env): string[] {
  const texts = getSandboxNeeds(agent, env).loginFolders.flatMap((folder) =>
    Object.keys(folder.settings)
      .filter((name) => name.endsWith(".json"))
      .map((name) => readText(path.join(folder.path, name))),
  );
  // Some of these files may have comments, so they are not parsed.
  const matches = texts.join("\n").matchAll(/"command"\s*:\s*"((?:[^"\\]|\\.)*)"/g);
  return Array.from(matches, ([, command = ""]) => command.replace(/\\(["\\/])/g, "$1"));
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
