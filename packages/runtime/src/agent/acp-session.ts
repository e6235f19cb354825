import type {
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionUpdate,
  ToolCallUpdate,
} from "@agentclientprotocol/sdk";
import { longestResult } from "../limits.js";
import type { RunContext } from "../run-type.js";
import { oneLine } from "../text.js";
import type { AgentState, McpServerSpec } from "./agent-spec.js";
import { noteDenial, withActivity, withTokens } from "./progress.js";

const readingKinds = ["read", "search", "think"];

/** The client's side of one ACP conversation: it records updates and decides on permissions. */
export class AcpSession {
  readonly #run: RunContext<AgentState>;
  readonly #allowedKinds: Set<string>;
  readonly #trustedServers: string[];
  /** A permission request may give only the id of a call that was announced before. */
  readonly #toolCalls = new Map<string, Pick<ToolCallUpdate, "kind" | "title">>();
  #answer = "";
  #isInMidLine = false;

  constructor(
    run: RunContext<AgentState>,
    allow: readonly string[],
    servers: Record<string, McpServerSpec>,
  ) {
    this.#run = run;
    this.#allowedKinds = new Set([...readingKinds, ...allow]);
    this.#trustedServers = Object.keys(servers).filter((name) => servers[name]?.trusted);
  }

  record(update: SessionUpdate): void {
    const run = this.#run;
    const { progress } = run.state;
    switch (update.sessionUpdate) {
      case "agent_message_chunk": {
        if (update.content.type !== "text" || update.content.text === "") return;
        const { text } = update.content;
        run.write(text);
        this.#isInMidLine = !text.endsWith("\n");
        if (this.#answer.length <= longestResult) this.#answer += text;
        run.update({ result: this.#answer });
        return;
      }
      case "tool_call": {
        const { kind, title, toolCallId } = update;
        const isNew = !this.#toolCalls.has(toolCallId);
        this.#remember(update);
        if (!isNew) return;
        // The answer is what it says after its last tool call.
        this.#answer = "";
        this.#log(title);
        const marks = { isSearch: kind === "search", isRead: kind === "read" };
        const activity = { tool: kind ?? "other", description: title, ...marks };
        run.update({ progress: withActivity(progress, activity) });
        return;
      }
      case "tool_call_update":
        this.#remember(update);
        return;
      case "usage_update":
        run.update({ progress: withTokens(progress, { inputTokens: update.used }) });
        return;
      case "plan": {
        const step = update.entries.find((entry) => entry.status === "in_progress");
        run.update({ progress: { ...progress, summary: step && oneLine(step.content, 200) } });
      }
    }
  }

  decide({ toolCall, options }: RequestPermissionRequest): RequestPermissionResponse {
    if (this.#run.signal.aborted) return { outcome: { outcome: "cancelled" } };
    const call = this.#remember(toolCall);
    const kind = call.kind ?? "other";
    const title = call.title ?? toolCall.toolCallId;
    const server = kind === "other" ? title.match(/^mcp__([\w-]+?)__\w+$/)?.[1] : undefined;
    const isAllowed =
      this.#allowedKinds.has("all") ||
      this.#allowedKinds.has(kind) ||
      this.#trustedServers.some((name) => name === server);
    if (!isAllowed) {
      this.#log(`Denied, as "${kind}" is not allowed: ${title}`);
      noteDenial(this.#run, kind);
    }
    // Never "always": the agent would store that, and it would outlast this run.
    const wanted = isAllowed ? "allow_once" : "reject_once";
    const option = options.find((candidate) => candidate.kind === wanted);
    if (!option) return { outcome: { outcome: "cancelled" } };
    return { outcome: { outcome: "selected", optionId: option.optionId } };
  }

  #remember({ toolCallId, kind, title }: ToolCallUpdate): Pick<ToolCallUpdate, "kind" | "title"> {
    const known = this.#toolCalls.get(toolCallId);
    const call = { kind: kind ?? known?.kind, title: title ?? known?.title };
    this.#toolCalls.set(toolCallId, call);
    return call;
  }

  #log(text: string): void {
    this.#run.write(`${this.#isInMidLine ? "\n" : ""}> ${oneLine(text, 200)}\n`);
    this.#isInMidLine = false;
  }
}
