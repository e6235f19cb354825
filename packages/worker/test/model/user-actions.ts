import { approveTasks, findLeftovers, rejectTask, revertTask, WorkError } from "../../src/index.js";
import type { Action, Actions, Model } from "./model.js";

/** A git command of the user's. If it conflicts, the user gives up on it. */
const git =
  (script: string | ((model: Model) => string)): Action =>
  (model) => {
    const text = typeof script === "string" ? script : script(model);
    model.log.push(`  ${text}`);
    model.here.sh(
      `{ ${text}; } >/dev/null 2>&1 || { git cherry-pick --abort || git rebase --abort || true; git reset -q --hard; git switch -q main; } 2>/dev/null`,
    );
  };

const onTasks =
  (
    matches: (task: Model["tasks"][number]) => unknown,
    act: (model: Model, id: string) => Promise<unknown>,
  ): Action =>
  async (model) => {
    const task = model.random.pick(model.tasks.filter(matches));
    if (!task) return;
    model.log.push(`  #${task.id}`);
    await act(model, task.id);
  };

const someCommit = ({ random }: Model) => `tasks/demo~${random.int(0, 2)}`;

/** What users do. Each is as likely as its weight. */
export const actions: Actions = {
  commit: [
    3,
    git(
      ({ log }) => `echo ${log.length} > user${log.length}.txt && git add -A && git commit -m user`,
    ),
  ],
  "commit to a shared file": [
    2,
    git(({ log }) => `echo user${log.length} >> shared.txt && git commit -am shared`),
  ],
  "commit what the check refuses beside a task": [
    1,
    git(({ random }) => `touch not${random.int(1, 6)} && git add -A && git commit -m clash`),
  ],
  merge: [
    2,
    git((model) => `git merge --no-edit ${model.random.pick(["--ff", "--no-ff"])} tasks/demo`),
  ],
  squash: [
    2,
    git(
      (model) =>
        `git merge --squash ${someCommit(model)} && git commit ${model.random.pick(["--no-edit", "-m squash"])}`,
    ),
  ],
  "edit a squash": [
    1,
    git(
      (model) =>
        `git merge --squash tasks/demo && for f in b*.txt; do echo edited >> $f; done && git add -A && git commit ${model.random.pick(["--no-edit", "-m edited"])}`,
    ),
  ],
  "cherry-pick": [2, git((model) => `git cherry-pick ${someCommit(model)}`)],
  "copy a file": [
    1,
    git(
      ({ random }) =>
        `git checkout tasks/demo -- ${random.pick(["a", "b"])}${random.int(1, 6)}.txt && git commit -m copy`,
    ),
  ],
  rebase: [
    1,
    git(
      "git switch -C copy tasks/demo && git rebase main && git switch main && git merge --ff-only copy && git branch -D copy",
    ),
  ],
  amend: [1, git("git rev-parse HEAD^ && git commit --amend --allow-empty -m reworded")],
  reset: [2, git("git reset --hard HEAD^")],
  "delete the branch": [1, git("git branch -D tasks/demo")],
  "move the branch": [1, git("git branch -f tasks/demo tasks/demo^")],
  gc: [1, git("git reflog expire --expire=now --all && git gc --prune=now")],
  answer: [
    3,
    onTasks(
      ({ holdKind }) => holdKind === "question",
      ({ here }, id) => here.list.answer(id, "The answer"),
    ),
  ],
  approve: [
    4,
    onTasks(
      ({ holdKind }) => holdKind === "review",
      async (model, id) => {
        await approveTasks({ list: model.here.list, ids: [id], cwd: model.here.cwd });
        model.recordApproval(id);
      },
    ),
  ],
  reject: [
    1,
    onTasks(
      ({ holdKind }) => holdKind === "review",
      ({ here }, id) => rejectTask({ list: here.list, id, reason: "Again" }),
    ),
  ],
  "lift a hold": [
    2,
    onTasks(
      ({ hold, holdKind }) => hold && holdKind !== "review" && holdKind !== "question",
      ({ here }, id) => here.list.update(id, { hold: "" }),
    ),
  ],
  force: [
    1,
    onTasks(
      ({ job, status }) => job?.hasWork && status !== "completed",
      ({ here }, id) => here.list.complete(id, { force: true }),
    ),
  ],
  revert: [
    1,
    onTasks(
      ({ commit }) => commit,
      async (model, id) => {
        const { list, runtime } = model.here;
        // It may refuse, as when later work conflicts.
        await revertTask({ list, runtime, id }).then(
          () => model.reverted.add(id),
          (error) => error instanceof WorkError || Promise.reject(error),
        );
      },
    ),
  ],
  clean: [
    2,
    async (model) => {
      const before = model.listReachableWork();
      await (await findLeftovers(model.here)).remove();
      model.assertNoCopyRemoved(before);
    },
  ],
};
