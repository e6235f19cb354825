import { printable, type TaskList } from "@tasks/core";
import { listWorkers } from "@tasks/worker";
import { style } from "../terminal/style.js";

/** After a person's decision: the command that acts on it, unless a worker is running that will. */
export function describeNextStep(list: TaskList, purpose: string): string[] {
  const workers = listWorkers(list);
  if (workers.some(({ state }) => state !== "finished" && state !== "died")) return [];
  const command =
    workers.find(({ commandLine }) => commandLine)?.commandLine ?? "tasks work --worktree";
  return [`No worker is running here. ${purpose}:  ${style.cyan(printable(command))}`];
}
