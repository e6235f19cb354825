import { toArgv } from "@tasks/process/child";
import { type AgentRun, isAllowed } from "../agent-run.js";
import { startConversation } from "../protocols/conversation.js";
import { OpenCodeConversation } from "../protocols/opencode-events.js";
import type { Preset, PresetOptions } from "./preset.js";

/** OpenCode's permissions, each with the kind in `allow` that grants it. */
const kindByPermission = {
  edit: "edit",
  bash: "execute",
  webfetch: "fetch",
  websearch: "fetch",
  external_directory: "all",
};

/** OpenCode, as `opencode run`. Over ACP it reports the tokens of only its last request. */
export const opencode: Preset = {
  program: "opencode",
  reportsCost: true,
  localFiles: ["AGENTS.md", "opencode.json", "opencode.jsonc"],
  kindByTool: { ...kindByPermission, write: "edit", apply_patch: "edit" },
  permissionFlag: /^--auto$/,

  start(options, run) {
    const { spec } = run;
    const args = [
      // Only its log tells of an unknown model, or of a request that it is retrying.
      ...["run", "--format", "json", "--print-logs", "--log-level", "ERROR"],
      // Without a title it would ask the model for one, and leave that request out of its usage.
      spec.resume ? `--session=${spec.resume}` : `--title=${run.host.title ?? "Unattended run"}`,
      ...(options.model ? [`--model=${options.model}`] : []),
      ...options.args,
    ];
    // OpenCode would expand `{env:…}` and `{file:…}` in a server's arguments or variables.
    const config = JSON.stringify(createConfig(options, run)).replace(
      /\{(?=env:|file:)/g,
      "\\u007b",
    );
    const env = { OPENCODE_CONFIG_CONTENT: config };
    const conversation = new OpenCodeConversation(run);
    return startConversation(conversation, run, toArgv(options.command, args), env);
  },
};

/**
 * OpenCode merges this over the user's config files. It permits most things by default, and `run`
 * refuses what it would ask about. So this only restricts, and the user's own rules keep their force.
 */
function createConfig(options: PresetOptions, { spec, env }: AgentRun): object {
  // "deny" hides a tool. "ask" is refused in a way that we see, which shows that `allow` is missing.
  const refusal = options.allow.length > 0 ? "deny" : "ask";
  const permission: Record<string, string> = {};
  for (const [name, kind] of Object.entries(kindByPermission)) {
    if (!options.hasPermissionFlag && !isAllowed(options.allow, kind)) permission[name] = refusal;
  }
  const own = JSON.parse(env.OPENCODE_CONFIG_CONTENT || "{}");
  const mcp = { ...own.mcp };
  if (spec.taskTools === "none") mcp.tasks = { enabled: false };
  for (const [name, server] of Object.entries(spec.mcpServers ?? {})) {
    const command = [server.command, ...(server.args ?? [])];
    mcp[name] = { type: "local", command, environment: server.env, enabled: true };
  }
  const restrict = (rules?: string | object): object => ({
    ...(typeof rules === "string" ? { "*": rules } : rules),
    ...permission,
  });
  return {
    ...own,
    mcp,
    // It asks about these paths by default. Unlike `permission`, `tools` yields to the user's rules.
    tools: { ...(options.allow.includes("all") && { external_directory: true }), ...own.tools },
    permission: restrict(own.permission),
    // An agent's own rules override the global ones, and `build` is the default agent.
    agent: {
      ...own.agent,
      build: { ...own.agent?.build, permission: restrict(own.agent?.build?.permission) },
    },
    experimental: { ...own.experimental, continue_loop_on_deny: true },
  };
}
