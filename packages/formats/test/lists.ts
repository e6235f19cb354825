import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { text } from "node:stream/consumers";
import { openTaskList } from "@tasks/core";
import { scratchFolder } from "@tasks/test-support/scratch";
import { onTestFinished } from "vitest";
import { exportTasks, importTasks } from "../src/index.js";

export async function emptyList(options = {}) {
  const list = await openTaskList({ dir: scratchFolder(), list: "test", agent: "ana", ...options });
  onTestFinished(() => list.close());
  return list;
}

export function folderOf(files) {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), content);
  }
  return folder;
}

export const jsonl = (...records) => records.map((record) => JSON.stringify(record)).join("\n");
export const json = (value) => JSON.stringify(value, null, 2);
export const exported = (list, format?) => text(exportTasks(list, { format }));

/** Imports into an empty list. In `tasks`, keyed by subject, subjects also stand in for ids. */
export async function imported(input, options?) {
  const list = await emptyList();
  const report = await importTasks(
    list,
    typeof input === "string" ? { text: input } : input,
    options,
  );
  return { list, ...(await readTasks(list)), ...report };
}

export async function readTasks(list) {
  const all = (await list.list()).tasks;
  const subjectOf = (id) => all.find((task) => task.id === id)?.subject;
  const tasks = Object.fromEntries(
    all.map((task) => [
      task.subject,
      { ...task, blockedBy: task.blockedBy.map(subjectOf), parent: subjectOf(task.parent) },
    ]),
  );
  return { tasks, subjects: all.map((task) => task.subject) };
}

/** Completes every ready task, again and again, and returns the first word of each, by round. */
export async function workInRounds(list) {
  const rounds = [];
  for (;;) {
    const { tasks } = await list.list({ ready: true });
    if (tasks.length === 0) return rounds;
    rounds.push(tasks.map(({ subject }) => subject.split(" ")[0]).join(" "));
    for (const { id } of tasks) await list.complete(id);
  }
}
