import type { RunContext } from "../run-type.js";
import { oneLine } from "../text.js";
import type { AgentState } from "./agent-spec.js";

export interface Activity {
  tool: string;
  description: string;
  isSearch: boolean;
  isRead: boolean;
}

export interface AgentProgress {
  toolUseCount: number;
  /** `inputTokens` plus `outputTokens`. */
  tokenCount: number;
  /** The latest request's input, with cache writes and reads: each request repeats the last. */
  inputTokens: number;
  /** Summed over all messages. */
  outputTokens: number;
  /** The last five, oldest first. */
  recentActivities: Activity[];
  /** The step of its own plan that the agent says it is on. */
  summary?: string;
}

export const noProgress: AgentProgress = {
  toolUseCount: 0,
  tokenCount: 0,
  inputTokens: 0,
  outputTokens: 0,
  recentActivities: [],
};

export function withActivity(progress: AgentProgress, activity: Activity): AgentProgress {
  const brief = { ...activity, description: oneLine(activity.description, 200) };
  return {
    ...progress,
    toolUseCount: progress.toolUseCount + 1,
    recentActivities: [...progress.recentActivities, brief].slice(-5),
  };
}

export function withTokens(
  progress: AgentProgress,
  { inputTokens = progress.inputTokens, outputTokens = progress.outputTokens },
): AgentProgress {
  return { ...progress, inputTokens, outputTokens, tokenCount: inputTokens + outputTokens };
}

export function noteDenial(run: RunContext<AgentState>, tool: string): void {
  run.update({ deniedTools: [...new Set(run.state.deniedTools).add(tool)] });
}
