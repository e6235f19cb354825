import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { followJsonProcess, type JsonProcess, oneLine } from "@tasks/process/child";
import type { AgentProgress, AgentReport, AgentRequest, AgentUsage } from "./agent.js";
import type { AgentHost, Environment } from "./host.js";
import { isInside } from "./paths.js";

export type AgentOutcome = Pick<AgentReport, "result" | "error" | "failure">;

/** A turn that has started. */
export interface AgentExecution {
  /** Settles when the turn is over. The host then ends whatever is left of the agent's process. */
  ended: Promise<AgentOutcome>;
  /** Asks the agent to stop, where its protocol can. Call it before signalling the process. */
  cancel?(): Promise<void>;
}

export const noProgress: AgentProgress = {
  toolUseCount: 0,
  tokenCount: 0,
  inputTokens: 0,
  outputTokens: 0,
  recentActivities: [],
};

/** One turn as presets and protocols see it: the request, the host, and the report so far. */
export class AgentRun {
  readonly spec: AgentRequest;
  readonly host: AgentHost;
  readonly cwd: string;
  readonly env: Environment;
  readonly signal: AbortSignal;
  state: AgentReport = { progress: noProgress };
  #temporaryFolder: string | undefined;
  readonly #files: string[] = [];

  constructor(spec: AgentRequest, host: AgentHost) {
    this.spec = spec;
    this.host = host;
    this.cwd = path.resolve(host.cwd ?? "");
    this.env = host.env ?? process.env;
    this.signal = host.signal ?? new AbortController().signal;
  }

  write(text: string): void {
    this.host.onOutput?.(text);
  }

  update(changes: Partial<AgentReport>): void {
    this.state = { ...this.state, ...changes };
    this.host.onChange?.(changes);
  }

  markActive(): void {
    this.host.onActivity?.();
  }

  /** `onText` gets what the program prints that is not a JSON message. */
  async startProcess(
    [program = "", ...args]: string[],
    env?: Environment,
    onText?: (text: string) => void,
  ): Promise<JsonProcess> {
    const options = { cwd: this.cwd, env: { ...this.env, ...env } };
    return followJsonProcess(await this.host.spawn(program, args, options), (text) => {
      this.markActive();
      if (!text) return;
      this.write(text);
      onText?.(text);
    });
  }

  /** Writes a private file that lasts until the turn ends, and returns its path. */
  writeFile(name: string, text: string): string {
    let folder = this.host.folder;
    folder ??= this.#temporaryFolder ??= mkdtempSync(path.join(tmpdir(), "agent-"));
    const file = path.resolve(folder, name);
    this.#files.push(file);
    writeFileSync(file, text, { mode: 0o600 });
    return file;
  }

  removeFiles(): void {
    for (const file of this.#temporaryFolder ? [this.#temporaryFolder] : this.#files) {
      rmSync(file, { recursive: true, force: true });
    }
  }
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

export function recordSession(run: AgentRun, sessionId: string | undefined): void {
  if (sessionId && !run.state.sessionId) run.update({ sessionId });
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

export function recordDenial(
  run: AgentRun,
  tool: string,
  isEdit: boolean,
  files: unknown[] = [],
): void {
  const deniedTools = [...new Set(run.state.deniedTools).add(tool)];
  const paths = files
    .filter((file) => typeof file === "string")
    .map((file) => path.resolve(run.cwd, file))
    .map((file) => oneLine(isInside(run.cwd, file) ? path.relative(run.cwd, file) : file, 200));
  const deniedPaths = [...new Set([...(run.state.deniedPaths ?? []), ...paths])].slice(0, 10);
  run.update({
    deniedTools,
    ...(paths.length > 0 && { deniedPaths }),
    ...(isEdit && { editDenied: true }),
  });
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
