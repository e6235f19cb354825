import type { AgentRun } from "../agent-run.js";
import { findCheckoutRoot, resolveLinks } from "../paths.js";
import type { CodexConfig } from "./codex-messages.js";

/** What one thread changes of the user's config, by dotted key. */
export function getConfigOverrides(run: AgentRun, config: CodexConfig): object {
  return {
    ...hideTaskServer(run, config),
    ...addServers(run),
    ...inheritTrust(run, config),
    ...disableMentionedSkills(run, config),
  };
}

function hideTaskServer({ spec }: AgentRun, config: CodexConfig): object {
  if (spec.taskTools !== "none" || spec.mcpServers?.tasks) return {};
  return {
    "mcp_servers.tasks.enabled": false,
    // A project's entry is not in `config`, and an entry with no command or URL is an error.
    ...(!config.mcp_servers?.tasks && { "mcp_servers.tasks.command": "false" }),
  };
}

function addServers({ spec, env, host }: AgentRun): object {
  // Codex passes a server only the variables that are named.
  const inherited = [...Object.keys(env), ...(host.addedVariables ?? [])];
  return Object.fromEntries(
    Object.entries(spec.mcpServers ?? {}).map(([name, { command, args, env, trusted }]) => [
      `mcp_servers.${name}`,
      {
        command,
        args,
        env,
        enabled: true,
        required: true,
        ...(trusted && { default_tools_approval_mode: "approve", env_vars: inherited }),
      },
    ]),
  );
}

/** Codex reads a project's own `.codex` folder only where the user trusts the project. */
function inheritTrust({ spec, cwd }: AgentRun, { projects }: CodexConfig): object {
  if (!spec.projectRoot) return {};
  const root = resolveLinks(spec.projectRoot);
  const project = projects?.[root] ?? projects?.[findCheckoutRoot(root)];
  if (project?.trust_level !== "trusted") return {};
  return { projects: { [findCheckoutRoot(resolveLinks(cwd))]: { trust_level: "trusted" } } };
}

/**
 * Codex takes `$name` and `[$name](path)` as the user's order to run a skill, and has no way to send
 * them as plain text.
 */
function disableMentionedSkills({ spec }: AgentRun, { skills }: CodexConfig): object {
  const findAll = (pattern: RegExp): string[] => [...new Set(spec.prompt.match(pattern))];
  const mentioned = [
    ...findAll(/(?<=\$)[\w:-]+/g).map((name) => ({ name })),
    ...findAll(/\/[^()\n]{0,1000}\/SKILL\.md(?=\s*\))/g).map((path) => ({ path })),
  ];
  if (mentioned.length === 0) return {};
  const disabled = mentioned.map((skill) => ({ ...skill, enabled: false }));
  return { "skills.config": [...(skills?.config ?? []), ...disabled] };
}
