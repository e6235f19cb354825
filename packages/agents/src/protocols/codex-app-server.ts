import path from "node:path";
import type { JsonProcess } from "@tasks/process/child";
import {
  type AgentOutcome,
  type AgentRun,
  isAllowed,
  noUsage,
  recordDenial,
  recordMessage,
  recordRequest,
  recordSession,
  recordToolUse,
} from "../agent-run.js";
import { classifyFailure, withResetTime } from "../failure.js";
import { findCheckoutRoot, isInside, resolveLinks } from "../paths.js";
import { getConfigOverrides } from "./codex-config.js";
import type {
  CodexItem,
  CodexMessage,
  CodexParams,
  CodexResult,
  CodexTokenUsage,
  CodexTurn,
} from "./codex-messages.js";
import type { Conversation } from "./conversation.js";

export interface ThreadSettings {
  model?: string;
  sandbox?: "read-only" | "workspace-write" | "danger-full-access";
  approvalPolicy?: "untrusted" | "on-request" | "never";
  /** Overrides of config.toml, by dotted key. */
  config?: Record<string, unknown>;
}

/** Starts or resumes one Codex thread, and follows one turn of it. */
export class CodexConversation implements Conversation<CodexMessage> {
  readonly #run: AgentRun;
  readonly #allow: readonly string[];
  readonly #settings: ThreadSettings;
  /** The paths of each patch, since a request for approval gives only the patch's id. */
  readonly #patchPaths = new Map<string, string[]>();
  /** By thread, as subagents have their own. Codex repeats a total that has not changed. */
  readonly #totalTokens = new Map<string, number>();
  #agent: JsonProcess | undefined;
  #hasTurnStarted = false;
  #wasStoppedByHook = false;
  #answer: string | undefined;
  #resetsAt: number | undefined;
  #outcome: AgentOutcome | undefined;

  constructor(run: AgentRun, allow: readonly string[], settings: ThreadSettings) {
    this.#run = run;
    this.#allow = allow;
    this.#settings = settings;
    const { resume, priorUsage = noUsage } = run.spec;
    if (resume) this.#totalTokens.set(resume, priorUsage.inputTokens + priorUsage.outputTokens);
  }

  begin(agent: JsonProcess): void {
    this.#agent = agent;
    this.#request("initialize", { clientInfo: { name: "tasks", version: "1" } });
  }

  onMessage({ id, method, params = {}, result = {}, error }: CodexMessage): void {
    if (method && id !== undefined)
      this.#agent?.send({ id, ...this.#answerRequest(method, params) });
    else if (method) this.#onNotification(method, params);
    else if (error) this.#end({ error: error.message, failure: classifyFailure(error.message) });
    else this.#onResponse(id, result);
  }

  getOutcome(): AgentOutcome | undefined {
    return this.#outcome;
  }

  /** Each method is called once, so its name serves as the request's id. */
  #request(method: string, params: object): void {
    this.#agent?.send({ id: method, method, params });
  }

  #onResponse(method: CodexMessage["id"], { config, thread }: CodexResult): void {
    const run = this.#run;
    const { spec } = run;
    if (method === "initialize") {
      this.#agent?.send({ method: "initialized" });
      this.#request("config/read", {});
    } else if (method === "config/read") {
      // No `cwd`: given one with a writable sandbox, Codex would save that folder as trusted.
      const settings = {
        ...this.#settings,
        approvalsReviewer: "user",
        config: { ...this.#settings.config, ...getConfigOverrides(run, config ?? {}) },
      };
      if (!spec.resume) this.#request("thread/start", settings);
      else
        this.#request("thread/resume", { ...settings, threadId: spec.resume, excludeTurns: true });
    } else if (thread) {
      recordSession(run, thread.id);
      this.#request("turn/start", {
        threadId: thread.id,
        input: [{ type: "text", text: spec.prompt }],
      });
    }
  }

  #onNotification(method: string, params: CodexParams): void {
    const { threadId = "", item, turn, tokenUsage, rateLimits } = params;
    const isMainThread = threadId === this.#run.state.sessionId;
    if (method === "turn/started") this.#hasTurnStarted = true;
    if (method === "item/started" && item) this.#addToolUse(item, isMainThread);
    if (method === "item/completed" && item?.type === "agentMessage" && isMainThread) {
      this.#answer = item.text;
      if (item.text) recordMessage(this.#run, item.text);
    }
    if (method === "hook/completed" && params.run?.status === "stopped")
      this.#wasStoppedByHook = true;
    if (method === "turn/completed" && turn && isMainThread) this.#end(this.#getTurnOutcome(turn));
    if (tokenUsage) this.#addUsage(threadId, tokenUsage);
    if (rateLimits) {
      const resets = [rateLimits.primary, rateLimits.secondary].map((window) =>
        window && window.usedPercent >= 100 ? (window.resetsAt ?? 0) : 0,
      );
      this.#resetsAt = Math.max(...resets) * 1000;
    }
  }

  #addToolUse(
    { type, id, command, query, server, tool, changes }: CodexItem,
    isMainThread: boolean,
  ): void {
    const paths = changes?.flatMap((change) => [change.path, change.kind?.move_path ?? []].flat());
    if (paths) this.#patchPaths.set(id, paths);
    const detail = command ?? query ?? paths?.join(", ") ?? (server && `${server}.${tool}`);
    if (detail === undefined) return;
    if (isMainThread) this.#answer = undefined;
    recordToolUse(this.#run, type, `${type}: ${detail}`, {
      isSearch: type === "webSearch",
    });
  }

  #addUsage(threadId: string, { total, last }: CodexTokenUsage): void {
    const isNew = this.#hasTurnStarted && total.totalTokens !== this.#totalTokens.get(threadId);
    this.#totalTokens.set(threadId, total.totalTokens);
    const { inputTokens, outputTokens } = last;
    if (isNew) recordRequest(this.#run, { inputTokens, outputTokens });
  }

  /** Codex asks only to go beyond its sandbox. Of that, a patch inside the checkout is an edit. */
  #answerRequest(method: string, { itemId = "" }: CodexParams): object {
    const run = this.#run;
    const { cwd } = run;
    const decide = (kind: string, isApproved: boolean): object => {
      if (!isApproved) recordDenial(run, kind, kind === "edit", this.#patchPaths.get(itemId));
      return { result: { decision: isApproved ? "accept" : "decline" } };
    };
    const allowsAll = this.#allow.includes("all");
    // With `all` it asks about a command only if the user's own rules or flags tell it to.
    if (method === "item/commandExecution/requestApproval") return decide("execute", false);
    if (method === "item/fileChange/requestApproval") {
      const root = findCheckoutRoot(resolveLinks(cwd));
      const isProjectFile = (file: string): boolean =>
        isInside(root, file) && !/(?:^|\/)\.(?:git|codex)(?:\/|$)/.test(path.relative(root, file));
      const isEdit = this.#patchPaths.get(itemId)?.map(resolveLinks).every(isProjectFile) ?? false;
      return decide("edit", allowsAll || (isEdit && isAllowed(this.#allow, "edit")));
    }
    if (method === "mcpServer/elicitation/request") {
      return { result: { action: "decline", content: null } };
    }
    return { error: { code: -32601, message: "Nobody is here to answer" } };
  }

  #getTurnOutcome({ status, error }: CodexTurn): AgentOutcome {
    if (this.#wasStoppedByHook) return { error: "A hook stopped the agent" };
    if (status === "completed") return { result: this.#answer };
    if (!error) return { error: `The agent stopped early: ${status}` };
    const info = error.codexErrorInfo ?? "";
    const [name = "", details] =
      typeof info === "string" ? [info] : (Object.entries(info)[0] ?? []);
    const failure = classifyFailure(`${name} ${error.message}`, details?.httpStatusCode);
    return { error: error.message, failure: withResetTime(failure, this.#resetsAt) };
  }

  #end(outcome: AgentOutcome): void {
    this.#outcome = outcome;
    this.#agent?.stdin.end();
  }
}
