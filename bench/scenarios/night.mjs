// The commands before and after a night's work, on a small project and on a large one.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { timeInTurn, timeOnce } from "../frame/measure.mjs";
import { cli, removeScratch } from "../frame/scratch.mjs";
import { createIndependentTasks } from "./plan/graphs.mjs";
import { createProject, resultBranch } from "./plan/project.mjs";

export const title = "the commands around a worker's run, on a small project and a large one";
export const onlyWhenNamed = true;

const planner = fileURLToPath(new URL("plan/planner.mjs", import.meta.url));

export async function run({ quick, report }) {
  const small = await timeCommands(quick ? 2 : 20, 20);
  const [taskCount, fileCount] = quick ? [4, 200] : [500, 20_000];
  const large = await timeCommands(taskCount, fileCount);
  for (const [name, ours] of Object.entries(large)) {
    const what = `${name}: ${taskCount} landed tasks, ${fileCount.toLocaleString("en")} files`;
    report({ what, ours, against: "the small project", baseline: small[name] });
  }
}

async function timeCommands(taskCount, fileCount) {
  const project = await createProject(createIndependentTasks(taskCount, 0), { fileCount });
  const tasks = (...words) => project.run(process.execPath, cli, ...words);
  const workOnNothing = () => assert.deepEqual(project.work([]).completed, []);
  project.work(["-j", 2]);
  project.assertMerged();

  const times = await timeInTurn(
    {
      status: () => tasks("status"),
      report: () => tasks("report"),
      diff: () => assert.match(tasks("diff", 1), /task-1\.txt/),
      "clean --branches": () => tasks("clean", "--branches"),
      "work, with nothing left": workOnNothing,
      "plan --dry-run": () => tasks("plan", "A goal", "--acp", `node ${planner}`, "--dry-run"),
    },
    { rounds: 3 },
  );
  times.revert = await timeOnce(() => tasks("revert", 1));
  tasks("delete", 1);
  project.git("merge", "--squash", resultBranch);
  project.git("commit", "--quiet", "--message", "All of it");
  times["report, after a squash merge"] = await timeOnce(() => tasks("report"));
  times["work, after a squash merge"] = await timeOnce(workOnNothing);
  const settings = ["--run", "true", "--worktree", "--check", "true"];
  times.init = await timeOnce(() => tasks("init", "--yes", ...settings));
  removeScratch();
  return times;
}
