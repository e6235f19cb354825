import { type AgentRun, isAllowed } from "../agent-run.js";
import { findConfigFile, readPolicies, readSettings } from "./gemini-files.js";
import type { PresetOptions } from "./preset.js";

/** The fields of one rule of Gemini CLI's policy engine. */
type Rule = Record<string, string | number | boolean | string[]>;

const rulesByKind: Record<string, Rule> = {
  edit: { toolName: ["write_file", "replace"] },
  execute: {
    toolName: "run_shell_command",
    allowRedirection: true,
    allowCommandSubstitution: true,
  },
  fetch: { toolName: "web_fetch" },
  other: { toolName: "*", mcpName: "*" },
  all: { toolName: "*" },
};

/** The flags that hide tools which Gemini CLI would run without asking. */
export function getDenyFlags({ allow, hasPermissionFlag }: PresetOptions, run: AgentRun): string[] {
  const rules: Rule[] = [];
  if (!hasPermissionFlag && !isAllowed(allow, "fetch"))
    rules.push({ toolName: "google_web_search" });
  if (run.spec.taskTools === "none") rules.push({ toolName: "*", mcpName: "tasks" });
  // The flag would replace an administrator's own policies.
  if (rules.length === 0 || readSettings(run).includes('"adminPolicyPaths"')) return [];
  return [`--admin-policy=${writePolicy(run, rules, "deny", 999)}`];
}

/**
 * A request over ACP does not say whether a rule of the user's caused it. So for a user who has
 * "ask" rules, these flags turn `allow` into rules below theirs, and every request is then refused.
 * Other users get none, because such rules also outrank those of extensions.
 */
export function getAllowFlags(
  { allow, hasPermissionFlag }: PresetOptions,
  run: AgentRun,
): string[] {
  const folder = findConfigFile("policies", run.env);
  const settings = readSettings(run);
  const hasAskRules =
    /^\s*decision\s*=\s*["']ask_user/m.test(readPolicies(folder)) ||
    settings.includes('"confirmationRequired"');
  // The flag would replace the `policyPaths` in the settings, and the user's own `--policy` decides.
  if (!hasAskRules || hasPermissionFlag || settings.includes('"policyPaths"')) return [];
  const rules = Object.entries(rulesByKind).flatMap(([kind, rule]) =>
    isAllowed(allow, kind) ? [rule] : [],
  );
  for (const [mcpName, { trusted }] of Object.entries(run.spec.mcpServers ?? {})) {
    if (trusted) rules.push({ toolName: "*", mcpName });
  }
  // Of two rules with one priority, that of the earlier path wins.
  return [`--policy=${folder}`, `--policy=${writePolicy(run, rules, "allow", 0)}`];
}

function writePolicy(run: AgentRun, rules: Rule[], decision: string, priority: number): string {
  // These JSON values are valid TOML.
  const lines = rules.flatMap((rule) => [
    "[[rule]]",
    ...Object.entries({ ...rule, decision, priority }).map(
      ([key, value]) => `${key} = ${JSON.stringify(value)}`,
    ),
  ]);
  return run.writeFile(`${decision}.toml`, lines.join("\n") || "rule = []");
}
