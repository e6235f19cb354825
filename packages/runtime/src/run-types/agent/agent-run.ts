import type { Fields, RunContext } from "../../base/run-type.js";
import { oneLine } from "../../base/text.js";
import type { AgentProgress, AgentSpec, AgentState, AgentUsage } from "./agent-spec.js";

export type AgentRun = RunContext<AgentState>;
export type AgentOutcome = Fields<AgentState>;

/** What a preset or a protocol needs to start an agent. */
export interface AgentContext {
  spec: AgentSpec;
  run: AgentRun;
  /** The run's folder, or the matching folder of its worktree. */
  cwd: string;
  /** Restarts the idle timer. */
  markActive(): void;
}

export const noUsage: AgentUsage = { inputTokens: 0, outputTokens: 0 };

export function addUsage(first: AgentUsage, second: AgentUsage): AgentUsage {
  const hasCost = first.costUsd !== undefined || second.costUsd !== undefined;
  return {
    inputTokens: first.inputTokens + second.inputTokens,
    outputTokens: first.outputTokens + second.outputTokens,
    ...(hasCost && { costUsd: (first.costUsd ?? 0) + (second.costUsd ?? 0) }),
  };
}

/** Adds one request to the run's usage and progress. */
export function recordRequest(run: AgentRun, request: AgentUsage): void {
  const usage = addUsage(run.state.usage ?? noUsage, request);
  run.update({ usage });
  recordProgress(run, { inputTokens: request.inputTokens, outputTokens: usage.outputTokens });
}

export function recordProgress(run: AgentRun, changes: Partial<AgentProgress>): void {
  const progress = { ...run.state.progress, ...changes };
  const tokenCount = progress.inputTokens + progress.outputTokens;
  run.update({ progress: { ...progress, tokenCount } });
}

/** Saved at once, so that the session can be resumed even if this process is killed next. */
export function recordSession(run: AgentRun, sessionId: string | undefined): void {
  if (sessionId && !run.state.sessionId) run.update({ sessionId }, "now");
}

/** A whole message of the agent's. It is the result until a later one replaces it. */
export function recordMessage(run: AgentRun, text: string): void {
  run.write(`${text}\n`);
  run.update({ result: text });
}

export function recordToolUse(
  run: AgentRun,
  tool: string,
  text: string,
  { isSearch = false, isRead = false } = {},
): void {
  const description = oneLine(text, 200);
  const { toolUseCount, recentActivities } = run.state.progress;
  run.write(`> ${description}\n`);
  recordProgress(run, {
    toolUseCount: toolUseCount + 1,
    recentActivities: [...recentActivities, { tool, description, isSearch, isRead }].slice(-5),
  });
}

export function recordDenial(run: AgentRun, tool: string, isEdit: boolean): void {
  const deniedTools = [...new Set(run.state.deniedTools).add(tool)];
  run.update({ deniedTools, ...(isEdit && { editDenied: true }) });
}

const describingInputs = [
  "description",
  "command",
  "pattern",
  "file_path",
  "filePath",
  "query",
  "url",
  "subject",
];

/** A tool's name with the one input that says most about the call. */
export function describeToolUse(tool: string, input: unknown): string {
  const values = describingInputs.map((key) => (input as Record<string, unknown> | null)?.[key]);
  const detail = values.find((value) => typeof value === "string");
  return detail ? `${tool}: ${detail}` : tool;
}

/** Whether `allow` permits a kind of tool. */
export function isAllowed(allow: readonly string[] | undefined, kind: string): boolean {
  return allow?.some((allowed) => allowed === kind || allowed === "all") ?? false;
}
