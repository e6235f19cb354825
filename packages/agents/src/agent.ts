import type { Command } from "@tasks/process/child";
import type { AgentMessage } from "./agent-message.js";

/** An MCP server that the agent starts and talks to on stdio. */
export interface McpServerSpec {
  command: string;
  args?: string[];
  env?: Record<string, string>;
  /** The agent may call this server's tools without asking. */
  trusted?: boolean;
  /**
   * The names of its tools. Some ACP agents name only the tool when they ask for permission.
   * OpenCode over ACP needs this if the names contain `_`.
   */
  tools?: readonly string[];
}

export type PresetName = "claude" | "codex" | "gemini" | "opencode";

/** One of the agents that can be started by name. */
export interface PresetAgent {
  protocol: PresetName;
  /** Default: the preset's program, such as `claude`. */
  command?: Command;
  /** The agent's own arguments, such as `--permission-mode acceptEdits`. */
  args?: string[];
  /** The kinds of tool to permit beyond reading, such as `edit` and `execute`, or `all`. */
  allow?: readonly string[];
  model?: string;
}

/** Claude Code, as `claude -p`. */
export interface ClaudeAgent extends PresetAgent {
  protocol: "claude";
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
    /** The session to continue, if the spec names one. */
    resume?: string;
  }): AsyncIterable<AgentMessage>;
}

export type Agent = PresetAgent | AcpAgent | StreamAgent;

/** What an agent's requests to its model added up to. */
export interface AgentUsage {
  /** Includes cache reads and writes. */
  inputTokens: number;
  outputTokens: number;
  /** Only where the agent reports a cost. */
  costUsd?: number;
}

/** A failure that is not the fault of the prompt or the work. */
export interface AgentFailure {
  /**
   * - `limit`: a usage limit, a rate limit or a spend cap.
   * - `outage`: a server error, an overloaded model or a network failure.
   * - `auth`: logged out, or out of credit.
   * - `model`: an unknown model.
   * - `session`: the session in `resume` cannot be continued, so start a new one.
   * - `context`: the session has outgrown the model's context window, so start a new one.
   * - `budget`: the agent stopped itself at `budgetUsd`.
   */
  kind: "limit" | "outage" | "auth" | "model" | "session" | "context" | "budget";
  /** When the limit ends, in milliseconds since 1970, if the agent reported it. */
  resetsAt?: number;
}

export interface Activity {
  tool: string;
  description: string;
  isSearch: boolean;
  isRead: boolean;
}

/** What the agent is doing now, for display. For what it has spent, see `AgentUsage`. */
export interface AgentProgress {
  toolUseCount: number;
  /** `inputTokens` plus `outputTokens`. */
  tokenCount: number;
  /** The latest request's input, with cache writes and reads. This is the size of the context. */
  inputTokens: number;
  /** Summed over all messages. */
  outputTokens: number;
  /** The last five, oldest first. */
  recentActivities: Activity[];
  /** The step of its own plan that the agent says it is on. */
  summary?: string;
}

/** One turn of an agent. */
export interface AgentRequest {
  prompt: string;
  agent: Agent;
  mcpServers?: Record<string, McpServerSpec>;
  /**
   * Which task tools the agent is left with. `server` hides its built-in tools that write tasks.
   * `none` also hides an MCP server named `tasks` that its settings add.
   */
  taskTools?: "server" | "none";
  /**
   * What this turn may cost. An agent that `enforcesBudget` stops after the request that passes it.
   * The others ignore it.
   */
  budgetUsd?: number;
  /** The `sessionId` of an earlier run. The agent continues that conversation with `prompt`. */
  resume?: string;
  /** The summed `usage` of that session's earlier runs. Some agents report only session totals. */
  priorUsage?: AgentUsage;
  /** The user's checkout, if `cwd` is a workspace made from it. Its folder trust carries over. */
  projectRoot?: string;
  /** The host starts it in a sandbox. Its own is then left off, since not every system nests them. */
  confined?: boolean;
  /** Awaited after the agent's process has started, and before it gets the prompt. */
  gate?: () => Promise<unknown>;
  /**
   * For ACP agents, many of which cannot resume a session, and for Gemini CLI. Called once, when
   * the first turn ends well. A returned string is sent as one more prompt in the same session.
   */
  followUp?: (result: string) => Promise<string | undefined>;
}

/** What is known of a turn, while it runs and after. */
export interface AgentReport {
  progress: AgentProgress;
  /** Its answer, which may be partial if it was stopped. */
  result?: string;
  /** Set if it failed. */
  error?: string;
  /** Why it failed, if the cause is one that a caller can act on. */
  failure?: AgentFailure;
  /** The agent's own name for the conversation. */
  sessionId?: string;
  /** The tools, or for ACP the kinds of tool, that it asked for and was refused. */
  deniedTools?: string[];
  /** The first few files that it was refused, where the agent names them. */
  deniedPaths?: string[];
  /** One of the refused tools would have changed a file. */
  editDenied?: boolean;
  /** The sum over all requests of this run alone. */
  usage?: AgentUsage;
  /** The prompt from `followUp` was sent. */
  followedUp?: boolean;
}
