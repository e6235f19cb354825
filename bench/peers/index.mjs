// Each adapter exports a `name` and `open(tasks)`, which returns a scratch home with those tasks, plus:
// - `commands`: functions that return a command line, if the system has a CLI;
// - `server` and `tools`: its MCP server's command, and functions that return a tool's name and input;
// - `stored()`: the subject and status of every task in its store.
import assert from "node:assert/strict";
import * as backlog from "./backlog.mjs";
import * as taskMaster from "./task-master.mjs";
import * as taskwarrior from "./taskwarrior.mjs";

export const peers = [backlog, taskMaster, taskwarrior];
export const peersWithServers = [backlog, taskMaster];

export async function openEach(systems, tasks) {
  const opened = [];
  for (const { name, open } of systems) opened.push({ name, ...(await open(tasks)) });
  return opened;
}

/** The id of the first workload task that the text mentions. */
export function firstTaskIn(text) {
  const id = text.match(/Task number (\d+)/)?.[1];
  return id && Number(id);
}

export const isReadyIn = (tasks) => (task) =>
  task.status === "pending" && task.blockedBy.every((id) => tasks[id - 1].status === "completed");

export function assertNamesReadyTask(text, tasks) {
  const task = tasks[firstTaskIn(text) - 1];
  assert.ok(task && isReadyIn(tasks)(task), `This names no ready task: ${text.slice(0, 2000)}`);
}
