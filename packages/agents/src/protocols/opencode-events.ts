import type { JsonProcess } from "@tasks/process/child";
import {
  type AgentOutcome,
  type AgentRun,
  describeToolUse,
  recordDenial,
  recordMessage,
  recordRequest,
  recordSession,
  recordToolUse,
} from "../agent-run.js";
import { classifyFailure, withResetTime } from "../failure.js";
import type { Conversation } from "./conversation.js";

/** The parts of an event of `opencode run --format json` that are read. */
interface OpenCodeEvent {
  type: string;
  sessionID?: string;
  part?: {
    text?: string;
    tool?: string;
    state?: { input?: { filePath?: unknown }; error?: string };
    reason?: string;
    tokens?: { input: number; output: number; reasoning: number; cache: Record<string, number> };
    cost?: number;
  };
  error?: {
    name: string;
    data?: { message?: string; statusCode?: number; responseHeaders?: Record<string, string> };
  };
}

/**
 * OpenCode retries a failed request in silence, for as long as the server's `retry-after` says,
 * which can be hours. After this long the run ends, so that the caller can decide how to wait.
 */
const maxRetryWaitMs = 120_000;

const editingTools = ["edit", "write", "apply_patch"];

export class OpenCodeConversation implements Conversation<OpenCodeEvent> {
  readonly #run: AgentRun;
  #agent: JsonProcess | undefined;
  #answer: string | undefined;
  #outcome: AgentOutcome | undefined;
  #loggedError = "";
  #retryTimer: NodeJS.Timeout | undefined;

  constructor(run: AgentRun) {
    this.#run = run;
  }

  begin(agent: JsonProcess): void {
    this.#agent = agent;
    agent.stdin.end(this.#run.spec.prompt);
    void agent.exited.then(() => clearTimeout(this.#retryTimer));
  }

  onMessage({ type, sessionID, part = {}, error }: OpenCodeEvent): void {
    const run = this.#run;
    recordSession(run, sessionID);
    clearTimeout(this.#retryTimer);
    this.#retryTimer = undefined;
    if (type === "step_start") {
      this.#answer = this.#outcome = undefined;
      this.#loggedError = "";
    }
    if (type === "text" && part.text) {
      this.#answer = part.text;
      recordMessage(run, part.text);
    }
    if (type === "tool_use") this.#addToolUse(part);
    if (type === "step_finish") this.#finishStep(part);
    if (error) this.#fail(error);
  }

  onText(text: string): void {
    const cause = text.match(/level=ERROR .*?\berror(?:\.error)?="((?:[^"\\]|\\.)*)"/)?.[1];
    if (cause === undefined) return;
    this.#loggedError = cause;
    if (!text.includes('message="stream error"')) return;
    recordSession(this.#run, text.match(/session\.id=(\w+).*mode=primary/)?.[1]);
    this.#retryTimer ??= setTimeout(() => {
      const failure = classifyFailure(this.#loggedError) ?? { kind: "outage" };
      this.#outcome = { error: this.#loggedError, failure };
      this.#agent?.kill();
    }, maxRetryWaitMs).unref();
  }

  getOutcome(): AgentOutcome | undefined {
    const outcome = this.#outcome;
    if (!outcome?.error || outcome.failure || !this.#loggedError) return outcome;
    const error = `${outcome.error} ${this.#loggedError}`;
    return { error, failure: classifyFailure(this.#loggedError) };
  }

  #addToolUse({ tool = "tool", state }: NonNullable<OpenCodeEvent["part"]>): void {
    const run = this.#run;
    const marks = { isSearch: tool === "grep" || tool === "glob", isRead: tool === "read" };
    recordToolUse(run, tool, describeToolUse(tool, state?.input), marks);
    if (/rejected permission|rule which prevents/.test(state?.error ?? "")) {
      recordDenial(run, tool, editingTools.includes(tool), [state?.input?.filePath]);
    }
  }

  #finishStep({ tokens, cost, reason }: NonNullable<OpenCodeEvent["part"]>): void {
    if (tokens) {
      recordRequest(this.#run, {
        inputTokens: tokens.input + (tokens.cache.read ?? 0) + (tokens.cache.write ?? 0),
        outputTokens: tokens.output + tokens.reasoning,
        costUsd: cost,
      });
    }
    if (reason === "stop") this.#outcome = { result: this.#answer };
    else if (reason !== "tool-calls")
      this.#outcome ??= { error: `The agent stopped early: ${reason}` };
  }

  #fail({ name, data = {} }: NonNullable<OpenCodeEvent["error"]>): void {
    const error = `${name}: ${data.message ?? "no details"}`;
    // An unknown error says "server error" of OpenCode's own server. The log has the real cause.
    const failure = name === "UnknownError" ? undefined : classifyFailure(error, data.statusCode);
    const retryAfterMs = Number(data.responseHeaders?.["retry-after"]) * 1000;
    this.#outcome = { error, failure: withResetTime(failure, Date.now() + retryAfterMs) };
  }
}
