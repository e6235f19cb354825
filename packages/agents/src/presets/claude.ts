import { toArgv } from "@tasks/process/child";
import { type AgentRun, isAllowed } from "../agent-run.js";
import { ClaudeConversation } from "../protocols/claude-conversation.js";
import { startConversation } from "../protocols/conversation.js";
import { editingTools } from "../protocols/stream-json.js";
import type { Preset, PresetOptions } from "./preset.js";

const toolsByKind = {
  delete: ["Bash(rm:*)"],
  move: ["Bash(mv:*)"],
  execute: ["Bash"],
  fetch: ["WebFetch", "WebSearch"],
};

/** Claude Code, as `claude -p`. */
export const claude: Preset = {
  program: "claude",
  reportsCost: true,
  enforcesBudget: true,
  passesEnvironmentToServers: true,
  localFiles: [
    "CLAUDE.md",
    "CLAUDE.local.md",
    ".claude/CLAUDE.md",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".mcp.json",
  ],
  listVariables: ["CLAUDE_CODE_TASK_LIST_ID", "CLAUDE_CODE_TEAM_NAME"],
  kindByTool: Object.fromEntries(
    Object.entries({ ...toolsByKind, edit: editingTools }).flatMap(([kind, tools]) =>
      tools.map((tool) => [tool, kind]),
    ),
  ),
  permissionFlag: /^--(?:[\w-]*permission|(?:dis)?allowed-?tools|settings)/i,

  async start(options, run) {
    const { resume, mcpServers = {}, taskTools, budgetUsd } = run.spec;
    // `acceptEdits` still asks about files such as .npmrc. The mode that does not is refused to root.
    const allowsAll = options.allow.includes("all") && !options.hasPermissionFlag;
    const disallowedTools = [
      ...(taskTools ? ["TaskCreate", "TaskUpdate"] : []),
      ...(taskTools === "none" ? ["mcp__tasks"] : []),
    ];
    const servers = Object.entries(mcpServers);
    const allowedTools = [
      ...Object.entries(toolsByKind).flatMap(([kind, tools]) =>
        isAllowed(options.allow, kind) ? tools : [],
      ),
      ...servers.filter(([, server]) => server.trusted).map(([name]) => `mcp__${name}`),
    ];
    const args = [
      // Only partial messages carry true output counts while the agent is at work.
      ...["-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages"],
      ...["--input-format", "stream-json"],
      ...(allowsAll ? ["--permission-prompt-tool", "stdio"] : []),
      // The flag takes only a positive number.
      ...(Number.isFinite(budgetUsd) ? [`--max-budget-usd=${budgetUsd || 1e-6}`] : []),
      ...(resume ? [`--resume=${resume}`] : []),
      ...(options.model ? [`--model=${options.model}`] : []),
      ...getEditFlags(options),
      ...options.args,
      ...(servers.length > 0 ? ["--mcp-config", writeMcpConfig(run)] : []),
      ...(allowedTools.length > 0 ? ["--allowedTools", ...allowedTools] : []),
      ...(disallowedTools.length > 0 ? ["--disallowedTools", ...disallowedTools] : []),
    ];
    return startConversation(
      new ClaudeConversation(run, allowsAll),
      run,
      toArgv(options.command, args),
    );
  },
};

/** A file, because a server's variables may be secret and anyone can read a command line. */
function writeMcpConfig(run: AgentRun): string {
  const servers = Object.entries(run.spec.mcpServers ?? {}).map(
    ([name, { command, args, env }]) => [name, { command, args, env }],
  );
  return run.writeFile("mcp.json", JSON.stringify({ mcpServers: Object.fromEntries(servers) }));
}

function getEditFlags({ allow, hasPermissionFlag }: PresetOptions): string[] {
  if (isAllowed(allow, "edit")) return ["--permission-mode", "acceptEdits"];
  if (hasPermissionFlag) return [];
  // An "ask" rule overrides an "allow" rule in the user's settings, and `-p` refuses what it asks.
  const settings = JSON.stringify({ permissions: { ask: editingTools } });
  return ["--permission-mode", "default", "--settings", settings];
}
