import { existsSync, mkdirSync } from "node:fs";
import path from "node:path";
import { currentProcess } from "@tasks/process";
import { commitWorktree, createWorktree, git, gitIdentity, removeWorktree } from "@tasks/runtime";
import { AttemptFailure, messageOf, Rejection } from "../errors.js";
import type { IntegrationBranch } from "./integration-branch.js";
import type { Turns } from "./turns.js";
import type { Delivery, Workspace } from "./workspace.js";
import { removeRecord, saveRecord, type WorktreeRecord } from "./worktree-records.js";

/** What the worktrees of one worker share. */
export interface Surroundings {
  integration: IntegrationBranch;
  /** Where in the repository the worker was started. */
  subfolder: string;
  merges: Turns;
  /** No worktree starts from a merge that may yet be taken back. */
  landings: Turns;
  /** Git can misread its list of worktrees while another command adds or removes one. */
  upkeep: Turns;
  notify(message: string): void;
}

/** Nobody is there to answer, and the user's settings must not make the merge something else. */
const unattendedMerge = [
  ["-c", "rerere.enabled=false", "merge", "--quiet", "--no-ff", "--commit", "--no-edit"],
  ["--no-verify", "--no-gpg-sign", "--no-verify-signatures", "--no-autostash"],
].flat();

/** One attempt's worktree and branch, from the integration branch and back into it. */
export class TaskWorktree implements Workspace {
  readonly isIsolated = true;
  readonly cwd: string;
  mergedResult: string | undefined;

  readonly #surroundings: Surroundings;
  #record: WorktreeRecord;

  private constructor(surroundings: Surroundings, record: WorktreeRecord) {
    this.#surroundings = surroundings;
    this.#record = record;
    this.cwd = path.resolve(record.path, surroundings.subfolder);
    this.#save({ worker: currentProcess() });
  }

  static async create(surroundings: Surroundings, record: WorktreeRecord): Promise<TaskWorktree> {
    const worktree = new TaskWorktree(surroundings, record);
    try {
      await surroundings.upkeep.take(() => createWorktree(record));
    } catch (error) {
      await worktree.close([]);
      throw error;
    }
    // The worker may have been started in a folder that git does not track.
    mkdirSync(worktree.cwd, { recursive: true });
    worktree.#save({ isReady: true });
    return worktree;
  }

  static async inherit(surroundings: Surroundings, record: WorktreeRecord): Promise<TaskWorktree> {
    const worktree = new TaskWorktree(surroundings, record);
    if (await worktree.#isMerged()) worktree.mergedResult = record.result;
    return worktree;
  }

  async deliver<Outcome>(delivery: Delivery<Outcome>): Promise<Outcome> {
    const { result, signal, onMerge, verify, complete } = delivery;
    const { integration, merges, landings } = this.#surroundings;
    const work = await this.#commit(result);
    onMerge();
    return merges.take(async () => {
      // It goes round again only if another worker merged meanwhile: what lands is what was checked.
      for (;;) {
        signal.throwIfAborted();
        const tip = await integration.tip();
        const merge = await this.#mergeOnto(tip, work);
        await verify();
        if (merge === tip) return complete();
        const landed = await landings.take(() => this.#land(tip, merge, complete));
        if (landed) return landed.outcome;
      }
    });
  }

  async close(keptBranches: string[]): Promise<string | undefined> {
    const { integration, upkeep, notify } = this.#surroundings;
    const { path: folder, branch, base, isReady } = this.#record;
    let whereabouts: string | undefined;
    try {
      if (!isReady || !existsSync(folder)) return void (await upkeep.take(() => this.#discard()));
      const work = this.#record.work ?? (await this.#commit());
      const isKept = work !== base && !(await integration.holds(work));
      if (isKept) keptBranches.push(branch);
      if (work !== base) {
        whereabouts = isKept
          ? `Its work is not merged, and is kept on the branch ${branch}.`
          : `Its work is already merged into ${integration.name}.`;
      }
      await this.#restore(work);
      await upkeep.take(() => removeWorktree(this.#record, { deleteBranch: !isKept }));
    } catch (error) {
      notify(`The worktree ${folder} is left in place. ${messageOf(error)}`);
      whereabouts ??= `Its work is in ${folder}.`;
    } finally {
      removeRecord(this.#record);
    }
    return whereabouts;
  }

  /** Commits what the attempt left, beside whatever it committed itself, and records that. */
  async #commit(result?: string): Promise<string> {
    const { branch, title } = this.#record;
    // Detached first: if it switched to one of the user's branches, that one must not move.
    await this.#git("update-ref", "--no-deref", "HEAD", "HEAD");
    const work = await commitWorktree(this.#record, title);
    await this.#git("update-ref", `refs/heads/${branch}`, work);
    this.#save({ work, result });
    return work;
  }

  async #mergeOnto(tip: string, work: string): Promise<string> {
    const { base, title } = this.#record;
    await this.#restore(tip);
    if (work === base) return tip;
    try {
      const identity = await gitIdentity(this.#record.path);
      await this.#git(...identity, ...unattendedMerge, "--message", `Merge ${title}`, work);
    } catch (error) {
      const files = await this.#git("diff", "--name-only", "--diff-filter=U");
      if (!files) throw error;
      const named = files.split("\n").slice(0, 20).join(", ");
      const cause = `Merge conflict with ${this.#surroundings.integration.name} in ${named}`;
      throw new AttemptFailure(cause, { blame: "task" });
    }
    return this.#git("rev-parse", "HEAD");
  }

  async #land<Outcome>(
    tip: string,
    merge: string,
    complete: () => Promise<Outcome>,
  ): Promise<{ outcome: Outcome } | undefined> {
    const { integration } = this.#surroundings;
    if (!(await integration.advance(tip, merge))) return undefined;
    try {
      return { outcome: await complete() };
    } catch (error) {
      if (error instanceof Rejection) await integration.advance(merge, tip);
      throw error;
    }
  }

  /** Drops what a check or a conflict left. Ignored files, such as installed packages, stay. */
  async #restore(commit: string): Promise<void> {
    await this.#git("checkout", "--quiet", "--force", "--detach", commit);
    await this.#git("clean", "--quiet", "--force", "-d");
    mkdirSync(this.cwd, { recursive: true });
  }

  /** For a worktree that was never whole, or is gone. Its branch goes only if it has not moved. */
  async #discard(): Promise<void> {
    const { repository, path: folder, branch, base } = this.#record;
    for (const command of [
      ["worktree", "remove", "--force", "--force", "--", folder],
      ["update-ref", "-d", `refs/heads/${branch}`, base],
    ]) {
      await git(repository, command).catch(() => {});
    }
  }

  async #isMerged(): Promise<boolean> {
    const { work, base } = this.#record;
    return work !== undefined && work !== base && this.#surroundings.integration.holds(work);
  }

  #save(changes: Partial<WorktreeRecord>): void {
    this.#record = { ...this.#record, ...changes };
    saveRecord(this.#record);
  }

  async #git(...args: string[]): Promise<string> {
    const folder = this.#record.path;
    // Without this file, git would act on whichever repository lies above the folder.
    if (!existsSync(path.join(folder, ".git")))
      throw new Error(`${folder} is no longer a worktree.`);
    return git(folder, args);
  }
}
