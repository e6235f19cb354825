import { oneLine } from "@tasks/process/child";
import type { AgentRequest, AgentUsage } from "../agent.js";
import type { AgentMessage, ModelMessage, RequestUsage } from "../agent-message.js";
import {
  type AgentOutcome,
  type AgentRun,
  addUsage,
  describeToolUse,
  noUsage,
  recordDenial,
  recordMessage,
  recordProgress,
  recordSession,
  recordToolUse,
} from "../agent-run.js";
import { classifyFailure, withResetTime } from "../failure.js";

export const editingTools = ["Edit", "Write", "NotebookEdit"];
const searchTools = ["Grep", "Glob", "WebSearch", "ToolSearch"];
const readTools = ["Read", "WebFetch", "NotebookRead"];

/** Turns Claude Code's stream-json messages into a run's output, progress, usage and result. */
export class StreamJsonConversation {
  /** What the agent has said since its last tool call. */
  answer: string | undefined;
  readonly #spec: AgentRequest;
  readonly #run: AgentRun;
  /** By message id. A message comes once for each block, and again when its output is counted. */
  readonly #usageByMessage = new Map<string, AgentUsage>();
  readonly #toolUseIds = new Set<string>();
  /** The id of the message that each agent or subagent is streaming. */
  readonly #streamingIds = new Map<string, string | undefined>();
  #countedUsage = noUsage;
  #reportedUsage = noUsage;
  #result: AgentMessage | undefined;
  #apiError = "";
  #resetsAt: number | undefined;

  constructor(run: AgentRun) {
    this.#spec = run.spec;
    this.#run = run;
  }

  onMessage(message: AgentMessage): void {
    const run = this.#run;
    const { type, event, rate_limit_info: limit } = message;
    const parent = message.parent_tool_use_id ?? "";
    // The error for a session that cannot be resumed has a session id too.
    if (!message.is_error) recordSession(run, message.session_id);
    // A background task can start another turn after a result.
    if (!parent && (type === "assistant" || event)) this.#result = undefined;
    if (type === "assistant" && !parent) this.#apiError = message.error ?? "";
    if (type === "assistant" && message.message) this.#addAssistant(message.message, !parent);
    if (type === "result") this.#addResult(message);
    if (event?.type === "message_start") {
      this.#streamingIds.set(parent, event.message?.id);
      if (event.message?.id) this.#countUsage(event.message.id, event.message.usage);
    }
    const streamingId = event?.type === "message_delta" && this.#streamingIds.get(parent);
    if (streamingId) this.#countUsage(streamingId, event.usage);
    if (limit) this.#resetsAt = limit.status === "rejected" ? limit.resetsAt : undefined;

    const denied = message.subtype === "permission_denied" ? message.tool_name : undefined;
    if (denied) recordDenial(run, denied, editingTools.includes(denied));
    for (const { tool_name: tool, tool_input: input } of message.permission_denials ?? []) {
      recordDenial(run, tool, editingTools.includes(tool), [input?.file_path]);
    }
    if (typeof message.summary === "string") {
      recordProgress(run, { summary: oneLine(message.summary, 200) });
    }
  }

  getOutcome(): AgentOutcome | undefined {
    if (!this.#result) return undefined;
    const { result, is_error, subtype = "success", errors = [] } = this.#result;
    const { stop_reason, terminal_reason = "completed", api_error_status } = this.#result;
    if (stop_reason === "refusal") return { error: `The model refused. ${result ?? ""}`.trim() };
    if (is_error || subtype !== "success") {
      const error = result || errors.join("; ") || `The agent ended with ${subtype}`;
      if (subtype === "error_max_budget_usd") return { error, failure: { kind: "budget" } };
      const failure = classifyFailure(`${this.#apiError} ${error}`, api_error_status);
      return { error, failure: withResetTime(failure, this.#resetsAt && this.#resetsAt * 1000) };
    }
    if (terminal_reason !== "completed") {
      return { error: `The agent stopped early: ${terminal_reason}` };
    }
    return { result: result ?? this.answer };
  }

  #addAssistant({ id, content = [], usage }: ModelMessage, isMainAgent: boolean): void {
    const run = this.#run;
    const { inputTokens } = convertUsage(usage);
    // The client's own messages, such as an error, count no input.
    if (isMainAgent && inputTokens > 0) recordProgress(run, { inputTokens });
    this.#countUsage(id, usage);
    const blocks = typeof content === "string" ? [{ type: "text", text: content }] : content;
    for (const block of blocks as Exclude<typeof content, string>) {
      if (block.type === "text" && block.text && isMainAgent) {
        this.answer = block.text;
        recordMessage(run, block.text);
      }
      if (block.type === "tool_use" && !(block.id && this.#toolUseIds.has(block.id))) {
        const { name = "tool", input } = block;
        if (block.id) this.#toolUseIds.add(block.id);
        if (isMainAgent) this.answer = undefined;
        const marks = { isSearch: searchTools.includes(name), isRead: readTools.includes(name) };
        recordToolUse(run, name, describeToolUse(name, input), marks);
      }
    }
  }

  /** A result also counts requests that no message showed, such as those for a compaction. */
  #addResult(result: AgentMessage): void {
    this.#result = result;
    const { model_usage_since_last_result: sinceLast, modelUsage, total_cost_usd: cost } = result;
    if (sinceLast) {
      this.#reportedUsage = addUsage(this.#reportedUsage, sumModels(sinceLast));
    } else {
      const total = modelUsage ? sumModels(modelUsage) : convertUsage(result.usage);
      // `usage` alone counts just this run.
      const prior = (modelUsage && this.#spec.priorUsage) || noUsage;
      this.#reportedUsage = {
        inputTokens: total.inputTokens - prior.inputTokens,
        outputTokens: total.outputTokens - prior.outputTokens,
        ...(cost !== undefined && { costUsd: Math.max(cost - (prior.costUsd ?? 0), 0) }),
      };
    }
    if (sinceLast || modelUsage || result.usage || cost !== undefined) this.#saveUsage();
  }

  #countUsage(id: string | undefined, usage: RequestUsage | undefined): void {
    if (!usage) return;
    const before = (id && this.#usageByMessage.get(id)) || noUsage;
    const after = maxTokens(before, convertUsage(usage));
    if (id) this.#usageByMessage.set(id, after);
    this.#countedUsage = addUsage(this.#countedUsage, {
      inputTokens: after.inputTokens - before.inputTokens,
      outputTokens: after.outputTokens - before.outputTokens,
    });
    this.#saveUsage();
  }

  #saveUsage(): void {
    const usage = { ...this.#reportedUsage, ...maxTokens(this.#countedUsage, this.#reportedUsage) };
    this.#run.update({ usage });
    recordProgress(this.#run, { outputTokens: usage.outputTokens });
  }
}

function convertUsage(usage: RequestUsage = {}): AgentUsage {
  const cached = (usage.cache_creation_input_tokens ?? 0) + (usage.cache_read_input_tokens ?? 0);
  return {
    inputTokens: (usage.input_tokens ?? 0) + cached,
    outputTokens: usage.output_tokens ?? 0,
  };
}

function sumModels(models: NonNullable<AgentMessage["modelUsage"]>): AgentUsage {
  return Object.values(models)
    .map(({ inputTokens = 0, outputTokens = 0, ...model }) => ({
      inputTokens:
        inputTokens + (model.cacheReadInputTokens ?? 0) + (model.cacheCreationInputTokens ?? 0),
      outputTokens,
      costUsd: model.costUSD,
    }))
    .reduce(addUsage, noUsage);
}

function maxTokens(first: AgentUsage, second: AgentUsage): AgentUsage {
  return {
    inputTokens: Math.max(first.inputTokens, second.inputTokens),
    outputTokens: Math.max(first.outputTokens, second.outputTokens),
  };
}
