import { printable, type Task, type TaskList } from "@tasks/core";
import { commandText } from "@tasks/runtime";
import { getWork, listWorkers } from "@tasks/worker";
import { style } from "../terminal/style.js";

/** After a person's decision: the command that acts on it, unless a worker is running that will. */
export function describeNextStep(
  list: TaskList,
  task: Task | undefined,
  purpose: string,
): string[] {
  const workers = listWorkers(list);
  if (workers.some(({ state }) => state !== "finished" && state !== "died")) return [];
  const { remote, hasCheck } = (task && getWork(task)) ?? {};
  const place = remote ? ["--remote", remote] : ["--worktree"];
  // This machine does not know which agent and check the earlier worker had.
  const fallback = commandText([
    "tasks",
    "work",
    ...place,
    "--agent",
    "AGENT",
    ...(hasCheck ? ["--check", "CHECK"] : []),
  ]);
  const command = workers.find(({ commandLine }) => commandLine)?.commandLine ?? fallback;
  return [`No worker is running here. ${purpose}:  ${style.cyan(printable(command))}`];
}
