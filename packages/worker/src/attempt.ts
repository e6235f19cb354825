import type { Task, TaskList, TaskWithContext } from "@tasks/core";
import { type AgentSpec, clip, type ShellSpec, type TaskState } from "@tasks/runtime";
import type { Claim } from "./claim.js";
import { AttemptFailure, type Blame } from "./errors.js";
import type { Step } from "./events.js";
import { type Assignment, agentSpec, commandSpec, isAgent, isCommand } from "./executor.js";
import { lacksPermission, refusalsOf } from "./permissions.js";
import { runFor, stopRun, tailOf } from "./runs.js";
import type { Shift } from "./shift.js";
import type { Workspace } from "./workspace/workspace.js";

/** In any script this many characters fit into a task, even one that is at its size limit. */
const resultCharacters = 16_000;
const resultTailBytes = 4000;
const failureTailBytes = 2000;
/** An agent that may not edit has this long to give its answer, before it spends more on trying. */
const afterRefusalMs = 2000;

type RunStep = Exclude<Step, "merge">;
const failureOf: Record<RunStep, string> = {
  prepare: "The preparation failed. ",
  execute: "",
  check: "The check failed. ",
};

/** One try at a claimed task. */
export class Attempt {
  readonly #shift: Shift;
  readonly #claim: Claim;
  readonly #workspace: Workspace;
  readonly #assignment: Assignment;

  constructor(
    shift: Shift,
    claim: Claim,
    workspace: Workspace,
    { task, attempt }: Pick<Assignment, "task" | "attempt">,
  ) {
    this.#shift = shift;
    this.#claim = claim;
    this.#workspace = workspace;
    this.#assignment = { task, attempt, cwd: workspace.cwd, list: claim.list };
  }

  /** Calls `complete` with the result once the work is checked and merged. Throws if it is not. */
  async make<Outcome>(complete: (result: string) => Promise<Outcome>): Promise<Outcome> {
    const { prepare, check } = this.#shift.options;
    const { task, list } = this.#assignment;
    const isParent = this.#claim.task.subtasks.length > 0;
    if (prepare && (check || !isParent)) {
      await this.#run("prepare", commandSpec(prepare, this.#assignment));
    }
    const answer = isParent ? await resultOfSubtasks(list, task) : await this.#execute();
    // A result that was recorded on purpose says more than whatever was printed last.
    const { result: recorded } = await this.#confirm();
    const result = recorded && recorded !== task.result ? recorded : this.#fitToStore(answer);

    return this.#workspace.deliver({
      result,
      signal: this.#claim.signal,
      onMerge: () => this.#shift.emit({ kind: "step", task, step: "merge" }),
      verify: async () => {
        if (check) await this.#run("check", commandSpec(check, this.#assignment));
        if (check || this.#workspace.isIsolated) await this.#confirm();
      },
      complete: () => complete(result),
    });
  }

  async #execute(): Promise<string> {
    const { executor, runtime, check } = this.#shift.options;
    const { task, list } = this.#assignment;
    const spec = isCommand(executor)
      ? commandSpec(executor.command, this.#assignment)
      : agentSpec(executor, this.#assignment, {
          parent: task.parent ? await list.get(task.parent) : undefined,
          check,
          inWorktree: this.#workspace.isIsolated,
        });
    const run = await this.#run("execute", spec);
    if (refusalsOf(run).length > 0) {
      const message = `The agent on #${task.id} ${describeRefusals(run)}.`;
      this.#shift.emit({ kind: "notice", message });
    }
    return run.result ?? tailOf(runtime, run, resultTailBytes);
  }

  async #run(step: RunStep, spec: ShellSpec | AgentSpec): Promise<TaskState> {
    const { options, emit } = this.#shift;
    const { runtime, executor, timeoutMs } = options;
    const { task } = this.#assignment;
    const id = runtime.newId(spec.type);
    const description = `#${task.id} ${step === "execute" ? "" : `${step}: `}${task.subject}`;
    let cutShort: NodeJS.Timeout | undefined;
    const onChange = (run: TaskState): void => {
      if (run.type === "local_agent") emit({ kind: "progress", task, progress: run.progress });
      if (!lacksPermission(executor, run)) return;
      cutShort ??= setTimeout(() => stopRun(runtime, id).catch(() => {}), afterRefusalMs);
    };

    emit({ kind: "step", task, step, run: id });
    this.#claim.isExecuting = step === "execute";
    const run = await runFor(
      runtime,
      { ...spec, id, description, timeoutMs },
      this.#claim,
      onChange,
    ).finally(() => clearTimeout(cutShort));
    this.#claim.isExecuting = false;
    if (run.type === "local_agent") this.#shift.tokens += run.progress.tokenCount;
    if (lacksPermission(executor, run)) {
      const details = { run: id, isFinal: true, blame: "permissions" } as const;
      throw new AttemptFailure(`The agent ${describeRefusals(run)}`, details);
    }
    if (run.status === "completed") return run;

    const isFinal = run.status === "killed";
    const cause = isFinal ? "Its run was stopped" : failureOf[step] + run.error;
    throw new AttemptFailure(this.#fitToStore(cause), {
      run: id,
      output: this.#fitToStore(await tailOf(runtime, run, failureTailBytes)),
      isFinal,
      blame: this.#blameFor(run),
    });
  }

  #blameFor(run: TaskState): Blame | undefined {
    if (run.endReason) return "task";
    const neverBegan =
      run.type === "local_agent"
        ? isAgent(this.#shift.options.executor) && run.progress.toolUseCount === 0
        : run.type === "local_bash" && run.exitCode === 127;
    return neverBegan ? "setup" : undefined;
  }

  /** The task as it now stands. Throws if its work is no longer wanted. */
  async #confirm(): Promise<Task> {
    const { task } = await this.#claim.standing();
    if (!task) throw new AttemptFailure("The worker lost its claim");
    if (!task.hold) return task;
    throw new AttemptFailure(`It was put on hold: ${task.hold}`, { isFinal: true, blame: "task" });
  }

  /** Results and notes go into later prompts, and a database's address holds its password. */
  #fitToStore(text: string): string {
    const { databaseUrl } = this.#assignment.list.settings;
    return clip(databaseUrl ? text.replaceAll(databaseUrl, "[database]") : text, resultCharacters);
  }
}

function describeRefusals(run: TaskState): string {
  return `was refused permission for ${refusalsOf(run).join(", ")}`;
}

/** Whoever waits for a parent needs to know what its parts came to. */
async function resultOfSubtasks(list: TaskList, parent: TaskWithContext): Promise<string> {
  const { tasks } = await list.list({ parent: parent.id, limit: 100 });
  const share = Math.floor(resultCharacters / (tasks.length + 2));
  const lines = tasks.map(({ id, subject, result }) =>
    clip(`#${id} ${subject}${result ? `: ${result}` : ""}`, share),
  );
  return [parent.result ?? "All subtasks are completed.", ...lines].join("\n");
}
