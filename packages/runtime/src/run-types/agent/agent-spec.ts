import type { Agent, AgentReport, AgentRequest } from "@tasks/agents";
import type { BaseSpec, BaseState } from "../../base/state.js";

export interface AgentSpec extends BaseSpec, AgentRequest {
  type: "local_agent";
  /** Work in a new git worktree, on a branch that is kept if the agent changed anything. */
  worktree?: boolean;
  /** Fails the run, with the `endReason` "idle", after this long with no output or message. */
  idleTimeoutMs?: number;
}

export interface AgentState extends BaseState, AgentReport {
  type: "local_agent";
  /** Its first 2,000 characters. */
  prompt: string;
  protocol: Agent["protocol"];
  command?: string;
  worktree?: { path: string; branch: string };
}

declare module "../../base/state.js" {
  interface RunTypes {
    local_agent: { spec: AgentSpec; state: AgentState };
  }
}
