import { rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { toArgv } from "../../../processes/command.js";
import { isAllowed } from "../agent-run.js";
import { startConversation } from "../protocols/conversation.js";
import { editingTools, StreamJsonConversation } from "../protocols/stream-json.js";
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
  permissionFlag: /^--(?:[\w-]*permission|(?:dis)?allowed-?tools|settings)/i,

  async start(options, context) {
    const { resume, mcpServers = {}, disallowedTools = [] } = context.spec;
    const servers = Object.entries(mcpServers);
    const allowedTools = [
      ...Object.entries(toolsByKind).flatMap(([kind, tools]) =>
        isAllowed(options.allow, kind) ? tools : [],
      ),
      ...servers.filter(([, server]) => server.trusted).map(([name]) => `mcp__${name}`),
    ];
    // A file, because a server's variables may be secret and anyone can read a command line.
    const configFile = path.join(context.run.folder, "mcp.json");
    const args = [
      // Only partial messages carry true output counts while the agent is at work.
      ...["-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages"],
      ...(resume ? [`--resume=${resume}`] : []),
      ...(options.model ? [`--model=${options.model}`] : []),
      ...getEditFlags(options),
      ...options.args,
      ...(servers.length > 0 ? ["--mcp-config", configFile] : []),
      ...(allowedTools.length > 0 ? ["--allowedTools", ...allowedTools] : []),
      ...(disallowedTools.length > 0 ? ["--disallowedTools", ...disallowedTools] : []),
    ];

    const removeConfig = (): void => rmSync(configFile, { force: true });
    try {
      if (servers.length > 0) {
        const config = servers.map(([name, { command, args, env }]) => [
          name,
          { command, args, env },
        ]);
        const text = JSON.stringify({ mcpServers: Object.fromEntries(config) });
        writeFileSync(configFile, text, { mode: 0o600 });
      }
      const conversation = new StreamJsonConversation(context);
      const { ended } = await startConversation(
        conversation,
        context,
        toArgv(options.command, args),
      );
      return { ended: ended.finally(removeConfig) };
    } catch (error) {
      removeConfig();
      throw error;
    }
  },
};

function getEditFlags({ allow, hasPermissionFlag }: PresetOptions): string[] {
  if (isAllowed(allow, "edit")) return ["--permission-mode", "acceptEdits"];
  if (hasPermissionFlag) return [];
  // An "ask" rule overrides an "allow" rule in the user's settings, and `-p` refuses what it asks.
  const settings = JSON.stringify({ permissions: { ask: editingTools } });
  return ["--permission-mode", "default", "--settings", settings];
}
