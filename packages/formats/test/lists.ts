import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { text } from "node:stream/consumers";
import { openTaskList } from "@tasks/core";
import { scratchFolder } from "@tasks/test-support/scratch";
import { onTestFinished } from "vitest";
import { exportTasks, importTasks } from "../src/index.js";

export async function emptyList() {
  const list = await openTaskList({ dir: scratchFolder(), list: "test", agent: "ana" });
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
export async function imported(input) {
  const list = await emptyList();
  const report = await importTasks(list, typeof input === "string" ? { text: input } : input);
  const all = (await list.list()).tasks;
  const subjectOf = (id) => all.find((task) => task.id === id)?.subject;
  const tasks = Object.fromEntries(
    all.map((task) => [
      task.subject,
      { ...task, blockedBy: task.blockedBy.map(subjectOf), parent: subjectOf(task.parent) },
    ]),
  );
  return { list, tasks, subjects: all.map((task) => task.subject), ...report };
}
