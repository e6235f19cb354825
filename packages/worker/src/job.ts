import { formatIds, type TaskChanges, type TaskWithContext } from "@tasks/core";
import { clip } from "@tasks/runtime";
import { Attempt } from "./attempt.js";
import { type Claim, hasCode, persist } from "./claim.js";
import { AttemptFailure, type Blame, messageOf, Rejection, WorkError } from "./errors.js";
import type { Ending } from "./events.js";
import { endStrayRuns } from "./runs.js";
import type { Shift } from "./shift.js";
import type { TaskFailure } from "./summary.js";
import type { Workspace } from "./workspace/workspace.js";

/** An attempt that fails sooner than this has hardly looked at its task. */
const atOnceMs = 10_000;

/** What is left of an attempt that did not complete its task. */
interface Setback {
  error: unknown;
  /** Where its work is, in a sentence. */
  whereabouts?: string;
}

/** The worker's turn at one task: from the claim, through its attempts, to letting go of it. */
export class Job {
  /** It is `setup` only if every attempt failed too soon for the task to be the likely cause. */
  blame: Blame = "setup";

  readonly #shift: Shift;
  readonly #claim: Claim;
  readonly #began = performance.now();

  constructor(shift: Shift, claim: Claim) {
    this.#shift = shift;
    this.#claim = claim;
  }

  /** Throws only what makes it pointless to take other tasks. */
  async run(): Promise<Ending> {
    try {
      await endStrayRuns(this.#shift.options.runtime, this.#claim.task.id);
      return await this.#tryUntilSettled();
    } catch (error) {
      await this.#claim.list.release(this.#claim.task.id).catch(() => {});
      throw error;
    }
  }

  /** Puts the task on hold without trying it. */
  refuse(cause: string): Promise<Ending> {
    this.blame = "task";
    const { id, subject } = this.#claim.task;
    return this.#giveUp(this.#claim.task, { id, subject, attempts: 0, cause }, cause);
  }

  async #tryUntilSettled(): Promise<Ending> {
    const { options, emit } = this.#shift;
    const { signal } = this.#claim;
    let { task } = this.#claim;
    for (let attempt = 1; ; attempt++) {
      const began = performance.now();
      const outcome = await this.#attempt(task, attempt);
      if ("kind" in outcome) return outcome;
      const { error, whereabouts } = outcome;
      const standing = await this.#claim.standing();
      if (standing.state === "lost") return { kind: "lost", task };
      if (standing.state === "completed") return this.#completed(standing.task, true);
      task = standing.task;

      if (signal.aborted) return this.#putBack(task, messageOf(signal.reason), whereabouts);
      if (error instanceof WorkError) {
        await this.#putBack(task, "The worker could not go on", whereabouts);
        throw error;
      }
      const { run, output, isFinal, blame } = error instanceof AttemptFailure ? error.details : {};
      const awaited = [...task.openBlockers, ...task.openSubtasks];
      if (awaited.length > 0 && !task.hold) {
        return this.#putBack(task, `It now waits for ${formatIds(awaited)}`, whereabouts, output);
      }

      const wasQuick = performance.now() - began < atOnceMs;
      if (blame === "permissions") this.blame = blame;
      else if (task.hold || (blame ? blame === "task" : !wasQuick)) this.blame = "task";
      const cause = messageOf(error);
      const failure = { id: task.id, subject: task.subject, attempts: attempt, cause, run, output };
      const note = noteOf(failure, whereabouts);
      if (isFinal || task.hold || attempt > options.retries) {
        return this.#giveUp(task, failure, note);
      }
      task = await this.#record(task, { note, result: this.#claim.task.result ?? "" });
      emit({ kind: "retrying", task, failure });
    }
  }

  async #attempt(claimed: TaskWithContext, attempt: number): Promise<Ending | Setback> {
    const { workspaces, emit, keptBranches } = this.#shift;
    let task = claimed;
    let workspace: Workspace | undefined;
    let outcome: Ending | Setback;
    try {
      this.#claim.signal.throwIfAborted();
      emit({ kind: "attempt", task, attempt });
      workspace = await workspaces.inherit(task.id);
      if (workspace?.mergedResult !== undefined) {
        outcome = await this.#complete(workspace.mergedResult);
      } else {
        const whereabouts = await workspace?.close(keptBranches);
        workspace = undefined;
        if (whereabouts) {
          task = await this.#record(task, { note: `An earlier worker died. ${whereabouts}` });
        }
        workspace = await workspaces.open(task);
        const trial = new Attempt(this.#shift, this.#claim, workspace, { task, attempt });
        outcome = await trial.make((result) => this.#complete(result));
      }
    } catch (error) {
      outcome = { error };
    }
    // Only now: until the task is completed, the workspace is the evidence that it was merged.
    const whereabouts = await workspace?.close(keptBranches);
    return "kind" in outcome ? outcome : { ...outcome, whereabouts };
  }

  async #complete(result: string): Promise<Ending> {
    const { list, task } = this.#claim;
    let tries = 0;
    const update = await persist(this.#shift.options.cutOffMs, () => {
      tries++;
      return list.complete(task.id, { result });
    }).catch((error: unknown) => {
      const details = { blame: "task", output: clip(result, 2000) } as const;
      if (hasCode(error, "hook_blocked")) throw new Rejection(error.message, details);
      throw hasCode(error, "blocked") ? new AttemptFailure(error.message, details) : error;
    });
    // After an outage, the completion that is found may be this worker's own.
    return this.#completed(update.task, tries === 1 && !update.changed.includes("status"));
  }

  #completed(task: Ending["task"], unchecked: boolean): Ending {
    return { kind: "completed", task, durationMs: performance.now() - this.#began, unchecked };
  }

  async #giveUp(task: TaskWithContext, failure: TaskFailure, note: string): Promise<Ending> {
    const hold = task.hold ?? `Failed: ${clip(failure.cause, 300)}`;
    const result = this.#claim.task.result ?? "";
    return { kind: "failed", task: await this.#release(task, { note, hold, result }), failure };
  }

  async #putBack(
    task: TaskWithContext,
    reason: string,
    ...details: (string | undefined)[]
  ): Promise<Ending> {
    const note = [`Released unfinished. ${reason}.`, ...details].filter(Boolean).join("\n");
    return { kind: "released", task: await this.#release(task, { note }), reason };
  }

  /** In two steps, since an update that names an owner would override a newer claim. */
  async #release(task: TaskWithContext, changes: TaskChanges): Promise<Ending["task"]> {
    await this.#record(task, { ...changes, status: "pending" });
    return persist(this.#shift.options.cutOffMs, () => this.#claim.list.release(task.id));
  }

  async #record(task: TaskWithContext, changes: TaskChanges): Promise<TaskWithContext> {
    const write = (what: TaskChanges): Promise<{ task: Ending["task"] }> =>
      persist(this.#shift.options.cutOffMs, () => this.#claim.list.update(task.id, what));
    const update = await write(changes).catch((error: unknown) => {
      if (!hasCode(error, "limit_exceeded")) throw error;
      // A full task has no room for a note, but must still be held or released.
      return write({ ...changes, note: undefined });
    });
    return { ...update.task, blockerResults: task.blockerResults };
  }
}

function noteOf({ attempts, cause, run, output }: TaskFailure, whereabouts?: string): string {
  const headline = `Attempt ${attempts} failed${run ? ` (run ${run})` : ""}: ${cause}`;
  return [headline, whereabouts, output].filter(Boolean).join("\n");
}
