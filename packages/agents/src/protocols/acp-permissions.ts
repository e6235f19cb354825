import type { ToolCallUpdate } from "@agentclientprotocol/sdk";
import type { McpServerSpec } from "../agent.js";

/** What is known of a tool call, from all the updates that have named its id. */
export type ToolCall = Pick<ToolCallUpdate, "kind" | "title" | "rawInput" | "_meta">;

interface AgentMetadata {
  "gemini-cli"?: { mcp?: { server_name?: string } };
  is_mcp_tool_call?: boolean;
}

/**
 * Whether a call goes to a trusted MCP server. ACP has no field for a call's server, so each agent
 * tells it in its own way. A shell command's title is the model's to choose, and is never believed.
 */
export function isTrustedCall(call: ToolCall, servers: Record<string, McpServerSpec>): boolean {
  const metadata = (call._meta ?? {}) as AgentMetadata;
  const namedServer = metadata.is_mcp_tool_call
    ? (call.rawInput as { server?: string } | undefined)?.server // codex-acp
    : metadata["gemini-cli"]?.mcp?.server_name;
  if (namedServer !== undefined) return servers[namedServer]?.trusted === true;
  if ((call.kind ?? "other") !== "other") return false;

  const title = call.title ?? "";
  return Object.entries(servers).some(([name, { trusted, tools }]) => {
    const hasToolAfter = (prefix: string, separator: string): boolean => {
      const tool = title.startsWith(prefix) ? title.slice(prefix.length) : "";
      // With the separator in the rest, the call may be to a server whose name begins with ours.
      return tools?.includes(tool) ?? (/^\w+$/.test(tool) && !tool.includes(separator));
    };
    // Claude Code's adapter, then OpenCode.
    return trusted && (hasToolAfter(`mcp__${name}__`, "__") || hasToolAfter(`${name}_`, "_"));
  });
}
