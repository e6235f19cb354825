import path from "node:path";
import type { AgentRun } from "../agent-run.js";
import type { Environment } from "../host.js";
import { isInside, resolveLinks } from "../paths.js";
import { readText } from "../read-text.js";
import { findConfigFile } from "./gemini-files.js";

/**
 * Gemini CLI offers no MCP tools in a folder that the user has not trusted, and nobody has trusted
 * a new workspace. This gives the variable that trusts it, if the user trusts its project.
 */
export function inheritGeminiTrust({ spec, env }: AgentRun): Environment {
  if (!spec.projectRoot || env.GEMINI_CLI_TRUST_WORKSPACE !== undefined) return {};
  return isTrusted(spec.projectRoot, env) ? { GEMINI_CLI_TRUST_WORKSPACE: "true" } : {};
}

/** True only where it is certain that Gemini CLI will not trust the run's folder. */
export function isUntrustedByGemini({ spec, env, cwd }: AgentRun): boolean {
  // A user who has a setting for folder trust may have switched the check off.
  const hasTrustSetting = readText(findConfigFile("settings.json", env)).includes("folderTrust");
  if (hasTrustSetting || env.GEMINI_CLI_TRUST_WORKSPACE === "true") return false;
  return [cwd, spec.projectRoot ?? cwd].every((folder) => isTrusted(folder, env) === false);
}

/** Of the rules that cover the folder, the longest decides. Undefined if they cannot be read. */
function isTrusted(folder: string, env: Environment): boolean | undefined {
  const file = env.GEMINI_CLI_TRUSTED_FOLDERS_PATH ?? findConfigFile("trustedFolders.json", env);
  let rules: [string, unknown][];
  try {
    rules = Object.entries(JSON.parse(readText(file).trim() || "{}"));
  } catch {
    return undefined;
  }
  const covers = ([location, level]: [string, unknown]): boolean => {
    const covered = level === "TRUST_PARENT" ? path.dirname(location) : location;
    return isInside(resolveLinks(covered), resolveLinks(folder));
  };
  const [, level] = rules.filter(covers).sort(([a], [b]) => b.length - a.length)[0] ?? [];
  return level === "TRUST_FOLDER" || level === "TRUST_PARENT";
}
