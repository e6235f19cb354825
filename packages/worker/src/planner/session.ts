import { describeAgent, getAgentTraits } from "@tasks/agents";
import { addUsage, clip, type Usage } from "@tasks/core";
import type { AgentProgress, AgentSpec, AgentState, Runtime } from "@tasks/runtime";
import { type Clock, systemClock } from "../clock.js";
import { WorkError } from "../errors.js";
import { available, recordLimit } from "../policies/rate-limit.js";
import { buildCorrection } from "../prompts/planner.js";
import { type Proposal, readPlan } from "../prompts/read-plan.js";
import { stopRun } from "../runs/run-step.js";

/** How often an invalid plan goes back to the agent, for each proposal. */
const maxCorrections = 3;
const idleTimeoutMs = 20 * 60_000;

export type PlanEvent =
  | { kind: "progress"; progress: AgentProgress }
  | { kind: "invalid"; problem: string }
  /** The agent has hit a limit or an outage. `until` is in milliseconds since 1970. */
  | { kind: "paused"; until: number; cause: string }
  | { kind: "notice"; message: string };

interface SessionOptions {
  runtime: Runtime;
  spec: Omit<AgentSpec, "type" | "prompt">;
  signal?: AbortSignal;
  clock?: Clock;
  onEvent?: (event: PlanEvent) => void;
}

/** One conversation with the agent, over several runs. */
export class PlanSession {
  usage: Usage = addUsage();
  readonly #options: SessionOptions;
  /** The prompts and answers so far, for an agent that cannot resume its session. */
  readonly #transcript: string[] = [];
  #availability = available;
  #resumable: { resume: string; priorUsage: Usage } | undefined;

  constructor(options: SessionOptions) {
    this.#options = options;
  }

  async propose(request: string): Promise<Proposal> {
    for (let prompt = request, corrections = 0; ; corrections++) {
      const run = await this.#send(prompt);
      const reading = await readPlan(run.result ?? "");
      if (!("problem" in reading)) return reading;
      const problem = clip(reading.problem, 2000);
      if (corrections === maxCorrections)
        throw this.#createError(
          `gave no valid plan in ${corrections + 1} answers. ${problem}`,
          run,
        );
      this.#options.onEvent?.({ kind: "invalid", problem });
      prompt = buildCorrection(problem);
    }
  }

  async #send(prompt: string): Promise<AgentState> {
    const isResumed = this.#resumable !== undefined;
    const run = await this.#run(isResumed ? prompt : [...this.#transcript, prompt].join("\n\n"));
    this.usage = addUsage(this.usage, run.usage);
    this.#options.signal?.throwIfAborted();
    if (isResumed && (run.failure?.kind === "session" || run.failure?.kind === "context")) {
      this.#resumable = undefined;
      return this.#send(prompt);
    }
    if (await this.#waitOutLimit(run)) return this.#send(prompt);
    if (run.status !== "completed")
      throw this.#createError(`failed. ${run.error ?? "It was stopped."}`, run);
    this.#availability = available;
    this.#transcript.push(prompt, `<your-answer>\n${run.result ?? ""}\n</your-answer>`);
    const priorUsage = addUsage(this.#resumable?.priorUsage, run.usage);
    const canResume = run.sessionId && getAgentTraits(this.#options.spec.agent).canResume;
    this.#resumable = canResume ? { resume: run.sessionId as string, priorUsage } : undefined;
    return run;
  }

  /** False if the run hit no limit or outage, or if one has lasted for too long. */
  async #waitOutLimit({ failure, error = "" }: AgentState): Promise<boolean> {
    const { clock = systemClock, signal, onEvent } = this.#options;
    if (failure?.kind !== "limit" && failure?.kind !== "outage") return false;
    const next = recordLimit(this.#availability, clock.now(), failure.resetsAt);
    if (!next?.pausedUntil) return false;
    this.#availability = next;
    onEvent?.({ kind: "paused", until: next.pausedUntil, cause: error });
    await clock.sleep(next.pausedUntil - clock.now(), signal);
    return true;
  }

  async #run(prompt: string): Promise<AgentState> {
    const { runtime, spec, signal, onEvent } = this.#options;
    signal?.throwIfAborted();
    const id = runtime.newId("local_agent");
    const stop = (): void => void stopRun(runtime, id).catch(() => {});
    signal?.addEventListener("abort", stop);
    const unsubscribe = runtime.subscribe(({ run }) => {
      if (run.id === id && run.type === "local_agent")
        onEvent?.({ kind: "progress", progress: run.progress });
    });
    try {
      return await runtime.run({
        ...{ ...spec, type: "local_agent", id, prompt, idleTimeoutMs, starter: "planner" },
        ...this.#resumable,
      });
    } finally {
      unsubscribe();
      signal?.removeEventListener("abort", stop);
    }
  }

  #createError(what: string, { id }: AgentState): WorkError {
    const agent = describeAgent(this.#options.spec.agent);
    return new WorkError(
      "no_work",
      `The agent ${agent} ${what}\nNothing was stored. Its output is in run ${id}.`,
    );
  }
}
