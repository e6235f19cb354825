import { describeAgent, getAgentTraits } from "@tasks/agents";
import { addUsage, clip, type Usage } from "@tasks/core";
import type { AgentProgress, AgentSpec, AgentState, Runtime } from "@tasks/runtime";
import { WorkError } from "../errors.js";
import { stopRun } from "../runs/run-step.js";
import { buildCorrection } from "./prompt.js";
import { type Proposal, readPlan } from "./read-plan.js";

/** How often an invalid plan goes back to the agent, for each proposal. */
const maxCorrections = 3;
const idleTimeoutMs = 20 * 60_000;

export type PlanEvent =
  | { kind: "progress"; progress: AgentProgress }
  | { kind: "invalid"; problem: string }
  | { kind: "notice"; message: string };

interface SessionOptions {
  runtime: Runtime;
  spec: Omit<AgentSpec, "type" | "prompt">;
  signal?: AbortSignal;
  onEvent?: (event: PlanEvent) => void;
}

/** One conversation with the agent, over several runs. */
export class PlanSession {
  usage: Usage = addUsage();
  readonly #options: SessionOptions;
  /** The prompts and answers so far, for an agent that cannot resume its session. */
  readonly #transcript: string[] = [];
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
    if (run.status !== "completed")
      throw this.#createError(`failed. ${run.error ?? "It was stopped."}`, run);
    this.#transcript.push(prompt, `<your-answer>\n${run.result ?? ""}\n</your-answer>`);
    const priorUsage = addUsage(this.#resumable?.priorUsage, run.usage);
    const canResume = run.sessionId && getAgentTraits(this.#options.spec.agent).canResume;
    this.#resumable = canResume ? { resume: run.sessionId as string, priorUsage } : undefined;
    return run;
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
