import type {
  PromptResponse,
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionUpdate,
  ToolCallUpdate,
} from "@agentclientprotocol/sdk";
import { oneLine } from "@tasks/process/child";
import {
  type AgentOutcome,
  type AgentRun,
  isAllowed,
  recordDenial,
  recordProgress,
  recordToolUse,
} from "../agent-run.js";
import { classifyFailure } from "../failure.js";
import { isTrustedCall, type ToolCall } from "./acp-permissions.js";
import { AcpUsage } from "./acp-usage.js";

/** The transcript has all of a longer answer. */
const maxAnswerLength = 100_000;
const readingKinds = ["read", "search", "think"];
const editingKinds = ["edit", "delete", "move"];

export interface AcpPermissions {
  allow?: readonly string[];
  /** The agent was told what it may do, so it asks only about what a person must approve. */
  refusesRequests?: boolean;
}

/** The client's side of one ACP conversation: it records updates and decides on permissions. */
export class AcpSession {
  readonly #run: AgentRun;
  readonly #allow: readonly string[];
  readonly #refusesRequests: boolean;
  readonly #agentName: string;
  readonly #usage: AcpUsage;
  /** A permission request may give only the id of a call that was announced before. */
  readonly #toolCalls = new Map<string, ToolCall>();
  /** What the agent has said since its last tool call. */
  #answer = "";
  #hasSystemError = false;
  #isInMidLine = false;

  constructor(
    run: AgentRun,
    { allow = [], refusesRequests = false }: AcpPermissions,
    agentName: string,
  ) {
    this.#refusesRequests = refusesRequests;
    this.#agentName = agentName;
    this.#run = run;
    this.#allow = [...readingKinds, ...allow];
    this.#usage = new AcpUsage(run, agentName);
  }

  record(update: SessionUpdate): void {
    const run = this.#run;
    switch (update.sessionUpdate) {
      case "agent_message_chunk": {
        if (update.content.type !== "text" || update.content.text === "") return;
        const { text } = update.content;
        run.write(text);
        this.#isInMidLine = !text.endsWith("\n");
        if (this.#answer.length <= maxAnswerLength) this.#answer += text;
        run.update({ result: this.#answer });
        return;
      }
      case "tool_call": {
        const { kind, title, toolCallId } = update;
        const isNew = !this.#toolCalls.has(toolCallId);
        this.#mergeToolCall(update);
        if (!isNew) return;
        this.#answer = "";
        this.endLine();
        recordToolUse(run, kind ?? "other", title, {
          isSearch: kind === "search",
          isRead: kind === "read",
        });
        return;
      }
      case "tool_call_update":
        this.#mergeToolCall(update);
        return;
      case "usage_update":
        this.#usage.addUpdate(update);
        return;
      case "session_info_update": {
        // codex-acp then sends the API's error as a message, and ends the turn as if all were well.
        const { codex } = (update._meta ?? {}) as { codex?: { threadStatus?: { type?: string } } };
        if (codex?.threadStatus?.type !== "systemError") return;
        this.#hasSystemError = true;
        this.#answer = "";
        return;
      }
      case "plan": {
        const step = update.entries.find((entry) => entry.status === "in_progress");
        recordProgress(run, { summary: step && oneLine(step.content, 200) });
      }
    }
  }

  endTurn(response: PromptResponse): AgentOutcome {
    this.#usage.endTurn(response);
    const answer = this.#answer;
    this.#answer = "";
    if (this.#hasSystemError) {
      return { error: `The agent failed: ${answer.trim()}`, failure: classifyFailure(answer) };
    }
    const { stopReason } = response;
    if (stopReason === "end_turn") return { result: answer || undefined };
    // Other agents say this of an answer that was too long.
    const isFull = stopReason === "max_tokens" && this.#agentName === "gemini-cli";
    return {
      error: `The agent stopped early: ${stopReason}`,
      failure: isFull ? { kind: "context" } : undefined,
    };
  }

  decide({ toolCall, options }: RequestPermissionRequest): RequestPermissionResponse {
    const run = this.#run;
    const { spec } = run;
    if (run.signal.aborted) return { outcome: { outcome: "cancelled" } };
    const call = this.#mergeToolCall(toolCall);
    const kind = call.kind ?? "other";
    const isPermitted = isAllowed(this.#allow, kind) || isTrustedCall(call, spec.mcpServers ?? {});
    const isApproved = isPermitted && !this.#refusesRequests;
    if (!isApproved) {
      const reason = isPermitted ? "a person must approve it" : `"${kind}" is not allowed`;
      const text = `Denied, as ${reason}: ${call.title ?? toolCall.toolCallId}`;
      this.endLine();
      run.write(`> ${oneLine(text, 200)}\n`);
      const paths = toolCall.locations?.map((location) => location.path);
      recordDenial(run, kind, editingKinds.includes(kind), paths);
    }
    // Never "always": the agent would store that, and it would outlast this run.
    const wanted = isApproved ? "allow_once" : "reject_once";
    const option = options.find((candidate) => candidate.kind === wanted);
    if (!option) return { outcome: { outcome: "cancelled" } };
    return { outcome: { outcome: "selected", optionId: option.optionId } };
  }

  #mergeToolCall({ toolCallId, kind, title, rawInput, _meta }: ToolCallUpdate): ToolCall {
    const known = this.#toolCalls.get(toolCallId);
    const { server } = (rawInput ?? known?.rawInput ?? {}) as { server?: unknown };
    const call = {
      kind: kind ?? known?.kind,
      title: title ?? known?.title,
      // The rest of the input can be a whole file, and is not needed.
      rawInput: { server },
      _meta: { ...known?._meta, ..._meta },
    };
    this.#toolCalls.set(toolCallId, call);
    return call;
  }

  endLine(): void {
    if (this.#isInMidLine) this.#run.write("\n");
    this.#isInMidLine = false;
  }
}
