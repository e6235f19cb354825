import type { Command } from "../processes/command.js";
import type { BaseSpec, BaseState } from "../state.js";
import type { AgentProgress } from "./progress.js";
import type { AgentMessage } from "./transcript.js";

/** An MCP server that the agent starts and talks to on stdio. */
export interface McpServerSpec {
  command: string;
  args?: string[];
  env?: Record<string, string>;
  /** The agent may call this server's tools without asking. */
  trusted?: boolean;
}

/** Claude Code, as `claude -p`. */
export interface ClaudeAgent {
  protocol: "claude";
  /** Default: `claude`. */
  command?: Command;
  /** Its own arguments, such as `--permission-mode acceptEdits`. */
  args?: string[];
}

/** Any agent that speaks the Agent Client Protocol. Needs `@agentclientprotocol/sdk`. */
export interface AcpAgent {
  protocol: "acp";
  command: Command;
  args?: string[];
  /** The kinds of tool to permit beyond reading, such as `edit` and `execute`, or `all`. */
  allow?: readonly string[];
}

/** The host's own agent loop, which yields messages in the shape of Claude's stream-json. */
export interface StreamAgent {
  protocol: "stream";
  messages(request: {
    prompt: string;
    cwd: string;
    signal: AbortSignal;
  }): AsyncIterable<AgentMessage>;
}

export type Agent = ClaudeAgent | AcpAgent | StreamAgent;

export interface AgentSpec extends BaseSpec {
  type: "local_agent";
  prompt: string;
  agent: Agent;
  mcpServers?: Record<string, McpServerSpec>;
  /** Work in a new git worktree, on a branch that is kept if the agent changed anything. */
  worktree?: boolean;
}

export interface AgentState extends BaseState {
  type: "local_agent";
  /** Its first 2,000 characters. */
  prompt: string;
  protocol: Agent["protocol"];
  command?: string;
  progress: AgentProgress;
  /** The agent's own name for the conversation. */
  sessionId?: string;
  /** The tools, or for ACP the kinds of tool, that it asked for and was refused. */
  deniedTools?: string[];
  worktree?: { path: string; branch: string };
}
