import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import type { Task } from "@tasks/core";
import { findProgram } from "@tasks/test-support/requirements";
import { scratchFolder } from "@tasks/test-support/scratch";
import { getReport, getWork } from "../../src/index.js";
import { seeded } from "../random.js";
import { project } from "../setting.js";
import { runWorker } from "../worker-process.js";

export type Action = (model: Model) => unknown;
export type Actions = Record<string, [weight: number, action: Action]>;

const taskCount = 6;
const stepCount = 14;

/** Each seed repeats one of these after the worker's runs. By chance alone they seldom come when they matter. */
const habits = [
  "delete the branch",
  "cherry-pick",
  "reset",
  "squash",
  "copy a file",
  "move the branch",
  "edit a squash",
  "rebase",
  "force",
];

/** It fails on a red file, on a file `notN` beside task N's work, and on conflict markers. */
const check = `test ! -e red && ! grep -qs '^<<<<<<<' *.txt && for f in not*; do test ! -e "a\${f#not}.txt" || exit 1; done`;

/** Kills the worker after its git command number $KILL_AT. */
const gitShim = `#!/bin/sh
if test "$PPID" = "$WORKER_PID" && echo >> "$MARKS/git-$WORKER_PID" && test "$(wc -l < "$MARKS/git-$WORKER_PID")" -ge "$KILL_AT"; then
  ${findProgram("git")} "$@"; kill -9 $PPID; exit
fi
exec ${findProgram("git")} "$@"`;

/**
 * A real repository, list and worker, a user who acts at random, and what must hold throughout. The
 * invariants look at files and refs, and never use the worker's own test of presence.
 */
export class Model {
  readonly log: string[] = [];
  /** Tasks whose work the user has undone at some time, which may then rightly be gone. */
  readonly reverted = new Set<string>();
  tasks: Task[] = [];

  readonly #marks = scratchFolder();
  readonly #bin = scratchFolder();
  /** The contents of `bN.txt` that were approved, as `N content`. */
  readonly #approved = new Set<string>();
  readonly #checkedTips = new Set<string>();
  readonly #asked = new Set<string>();
  readonly #isReviewed: boolean;
  readonly #habit: string | undefined;

  private constructor(
    readonly random: ReturnType<typeof seeded>,
    readonly here: Awaited<ReturnType<typeof project>>,
    readonly actions: Actions,
    seed: number,
  ) {
    this.#isReviewed = seed % 4 === 0;
    this.#habit = habits[(seed - 1) % habits.length];
  }

  static async create(seed: number, actions: Actions) {
    const model = new Model(seeded(seed), await project(0), actions, seed);
    model.here.commit("user0.txt", "");
    const { chance, int } = model.random;
    writeFileSync(path.join(model.#bin, "git"), gitShim, { mode: 0o755 });
    for (let id = 1; id <= taskCount; id++) {
      const some = id > 1 && chance(0.6) ? [int(1, id - 1)] : [];
      // The last task needs all the work, so that any of it that goes missing matters.
      const blockedBy = id < taskCount ? some : Array.from({ length: id - 1 }, (_, at) => at + 1);
      await model.here.list.create({ subject: `Task ${id}`, blockedBy });
      const traits = ["commits", "shares", "fails"].filter(() => chance(0.35));
      writeFileSync(path.join(model.#marks, String(id)), traits.join(" "));
    }
    return model;
  }

  get completedCount() {
    return this.tasks.filter(({ status }) => status === "completed").length;
  }

  async play() {
    const { chance, int } = this.random;
    for (let step = 0, isRun = false; step < stepCount; step++) {
      const followsRun: boolean = isRun;
      isRun = step === 0 || (!followsRun && chance(0.5));
      if (isRun)
        await this.#work({
          maxTasks: int(step === 0 ? 2 : 1, 3),
          mayBeKilled: step > 0 && chance(0.5),
        });
      else await this.#act(step === 1 || (followsRun && chance(0.4)) ? this.#habit : undefined);
      await this.#assertInvariants();
    }
    // In the end the user is helpful, and every task is then done or says why not.
    for (
      let round = 0;
      round < 12 && this.tasks.some(({ status }) => status !== "completed");
      round++
    ) {
      for (const { id, holdKind, hold } of this.tasks) {
        if (holdKind === "review") await this.#act("approve");
        else if (holdKind === "question") await this.#act("answer");
        else if (hold) await this.here.list.update(id, { hold: "" });
      }
      const summary = await this.#work({});
      await this.#assertInvariants();
      if (summary?.remaining.length && summary.obstacles.every(({ kind }) => kind === "missing")) {
        this.#assert(
          summary.obstacles.length > 0,
          "the worker ended with tasks left, and named no obstacle",
        );
        return;
      }
    }
    this.#assert(
      this.tasks.every(({ status }) => status === "completed"),
      "the tasks are never finished",
    );
  }

  recordApproval(id: string) {
    const head = this.tasks.find((task) => task.id === id)?.job?.head;
    this.#approved.add(`${id} ${this.#show(`${head}:b${id}.txt`)}`);
  }

  /** The completed tasks whose first file some branch has, or had earlier in its history. */
  listReachableWork(): string[] {
    const files = this.here.git(
      "log",
      "--branches",
      "--format=",
      "--name-only",
      "--diff-merges=first-parent",
    );
    return this.tasks.flatMap(({ id, status }) =>
      status === "completed" && files.includes(`a${id}.txt`) ? id : [],
    );
  }

  assertNoCopyRemoved(before: string[]) {
    const after = this.listReachableWork();
    // The one file that the user copied is not the task's work.
    for (const id of before)
      this.#assert(after.includes(id), `the only copy of #${id} was removed`);
  }

  async #act(chosen?: string) {
    const names = Object.entries(this.actions).flatMap(([name, [weight]]) =>
      Array<string>(weight).fill(name),
    );
    const name = chosen ?? this.random.pick(names);
    this.log.push(name);
    await this.actions[name]?.[1](this);
    this.tasks = (await this.here.list.list()).tasks;
  }

  async #work({ maxTasks, mayBeKilled }: { maxTasks?: number; mayBeKilled?: boolean }) {
    const { chance, int, pick } = this.random;
    const { dir, cwd, list } = this.here;
    const agent = ["sh", fileURLToPath(new URL("agent.sh", import.meta.url))];
    const options = {
      dir,
      cwd,
      agent,
      check,
      maxTasks,
      concurrency: int(1, 3),
      review: this.#isReviewed,
    };
    const env = { MARKS: this.#marks } as Record<string, string>;
    if (mayBeKilled && chance(0.3))
      writeFileSync(path.join(this.#marks, `execute-${int(1, taskCount)}`), "");
    else if (mayBeKilled)
      Object.assign(env, {
        PATH: `${this.#bin}:${process.env.PATH}`,
        KILL_AT: String(int(10, 150)),
      });
    // The user also acts while the worker runs, at one of its events.
    const [actAt, action] = [
      maxTasks && chance(0.4) ? int(3, 15) : 0,
      pick([
        "commit",
        "merge",
        "squash",
        "reset",
        "delete the branch",
        "commit to a shared file",
        "ask",
      ]),
    ];
    this.log.push(
      `work ${JSON.stringify({ maxTasks, concurrency: options.concurrency, killAt: env.KILL_AT, actAt, action })}`,
    );

    const present = this.#listPresent();
    let [events, acting] = [0, Promise.resolve()];
    const { summary, wasKilled, stderr } = await runWorker(options, env, (event) => {
      this.log.push(
        `    ${event.kind} ${"task" in event ? event.task.id : ""} ${"step" in event ? event.step : "message" in event ? event.message : "failure" in event ? event.failure.cause : "reason" in event ? event.reason : ""}`,
      );
      if (++events !== actAt) return;
      if (action !== "ask") acting = this.#act(action);
      else if ("task" in event)
        acting = list.ask(event.task.id, "Which?").then(
          () => void this.#asked.add(event.task.id),
          () => {},
        );
    });
    await acting;
    this.#assert(wasKilled || (summary && stderr === ""), `the worker failed: ${stderr}`);
    // A command of the user's can hold a lock, or replace a ref, under the worker's own.
    this.#assert(
      actAt > 0 || summary?.stopped?.reason !== "error",
      `it stopped: ${summary?.stopped?.message}`,
    );
    if (actAt > 0 && action !== "ask") return summary;

    const stillPresent = this.#listPresent();
    for (const id of present)
      this.#assert(stillPresent.includes(id) || this.reverted.has(id), `the worker dropped #${id}`);
    if (summary && !summary.baseProblem) {
      const [own, users] = ["tasks/demo", "main"].map((branch) =>
        this.here
          .landed(branch)
          .filter((name) => name.startsWith("user"))
          .join(),
      );
      this.#assert(own === users, `the branch has the user's files ${own}, and main has ${users}`);
    }
    return summary;
  }

  /** The tasks whose two files are on the branch, or in the history of main. */
  #listPresent({ onlyTaken = false } = {}): string[] {
    const { here } = this;
    const places = [
      here.git("log", "--format=", "--name-only", "--diff-merges=first-parent", "main"),
      onlyTaken ? "" : here.sh("git ls-tree --name-only tasks/demo 2>/dev/null || true"),
    ];
    return this.tasks
      .map(({ id }) => id)
      .filter((id) =>
        places.some((files) => files.includes(`a${id}.txt`) && files.includes(`b${id}.txt`)),
      );
  }

  async #assertInvariants() {
    const { here } = this;
    this.tasks = (await here.list.list()).tasks;
    const own = this.tasks.filter(({ id }) => Number(id) <= taskCount);
    const report = await getReport(here);
    this.#assert(!report.gitError, `the report failed: ${report.gitError}`);
    const [present, taken] = [this.#listPresent(), this.#listPresent({ onlyTaken: true })];

    for (const task of own.filter(({ status }) => status === "completed")) {
      const { id } = task;
      const isMissing = report.missing.includes(id);
      const { isUnchecked } = getWork(task) ?? {};
      // A task that was completed by force may have written one file, or none.
      this.#assert(
        present.includes(id) || isMissing || isUnchecked,
        `#${id} is completed, its work is gone, and the report is silent`,
      );
      if (report.isMerged && !isUnchecked)
        this.#assert(taken.includes(id), `the checkout is said to have all, and lacks #${id}`);
      if (task.commit && this.#isReviewed && !this.#checkedTips.has(task.commit)) {
        const content = this.#show(`${task.commit}:b${id}.txt`);
        this.#assert(
          !content || this.#approved.has(`${id} ${content}`),
          `#${id} landed unapproved`,
        );
      }
      if (task.commit && !this.#checkedTips.has(task.commit)) this.#assertPasses(task.commit, id);
    }

    const starts = path.join(this.#marks, "starts");
    for (const line of existsSync(starts) ? readFileSync(starts, "utf8").trim().split("\n") : []) {
      const [id, ...files] = line.split(" ");
      for (const blocker of own.find((task) => task.id === id)?.blockedBy ?? []) {
        const isUnchecked = getWork(own[Number(blocker) - 1] as Task)?.isUnchecked;
        const hadWork =
          files.includes(`a${blocker}.txt`) ||
          this.reverted.has(blocker) ||
          (isUnchecked && !this.#hasStarted(blocker));
        this.#assert(hadWork, `#${id} started without the work of #${blocker}`);
      }
    }
  }

  #hasStarted(id: string) {
    return new RegExp(`^${id}\\b`, "m").test(
      readFileSync(path.join(this.#marks, "starts"), "utf8"),
    );
  }

  #assertPasses(commit: string, id: string) {
    this.#checkedTips.add(commit);
    if (!this.#show(`${commit}:shared.txt`)) return;
    const passes = this.here.sh(
      `copy=$(mktemp -d -p ${this.#bin}); git archive ${commit} | tar -xC $copy; cd $copy; (${check}) && echo yes || true`,
    );
    this.#assert(passes, `#${id} landed on a commit that fails the check`);
  }

  #show(object: string) {
    return this.here.sh(`git show ${object} 2>/dev/null || true`);
  }

  #assert(condition: unknown, problem: string) {
    if (condition) return;
    const graph = this.here.git("log", "--graph", "--oneline", "--decorate", "--branches", "-40");
    assert.fail(`${problem}\n${this.log.join("\n")}\n${graph}`);
  }
}
