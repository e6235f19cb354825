import { statSync } from "node:fs";
import path from "node:path";
import { timeOnce } from "../../frame/measure.mjs";
import { createChains, createIndependentTasks } from "./graphs.mjs";
import { createProject, resultBranch } from "./project.mjs";
import { timeWork } from "./time-work.mjs";

/** A further task costs the time from one agent's start to the next, on a chain of instant tasks. */
export async function runLargeRepository({ quick, report, options }) {
  const [fileCount, length] = quick ? [100, 2] : [20_000, 11];
  const project = await createProject(createChains([length], 0), { fileCount });
  const add = await timeOnce(() =>
    project.git("worktree", "add", "--quiet", "--detach", "../copy"),
  );
  const agent = ': > "$HOME/start-$TASK_ID"; scripted-agent "$TASK_ID"';
  await timeWork(project, ["-j", 1], { ...options, agent });
  const getStart = (id) => statSync(path.join(project.home, `start-${id}`)).mtimeMs;
  report({
    what: `each further task on ${fileCount.toLocaleString("en")} files`,
    ours: (getStart(length) - getStart(1)) / (length - 1),
    against: "git worktree add",
    baseline: add,
    atMost: 0.5,
  });
}

/** Each task appends its id to the same line, so all but the first conflict and run again. */
export async function runConflicts({ quick, report, options }) {
  const count = quick ? 2 : 8;
  const project = await createProject(createIndependentTasks(count, quick ? 0.1 : 0.5));
  const agent = 'scripted-agent "$TASK_ID" && echo "$(cat shared.txt) $TASK_ID" > shared.txt';
  const time = await timeWork(project, ["-j", 8], { ...options, agent });
  const words = project.git("show", `${resultBranch}:shared.txt`).split(/\s/);
  const landed = project.graph.filter(({ id }) => words.includes(String(id))).length;
  const what = `${count} tasks that edit one line, -j 8`;
  report({ what, ours: landed, unit: "landed", atLeast: count });
  report({ what, ours: project.readLog("started").length, unit: "agent runs" });
  report({ what, ours: time });
}
