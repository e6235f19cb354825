import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import type { TaskId } from "@tasks/core";
import { livenessOf, type ProcessId } from "@tasks/process";
import type { Worktree } from "@tasks/runtime";

/** How far an attempt has got, kept beside its worktree for whoever comes after a `kill -9`. */
export interface WorktreeRecord extends Worktree {
  worker: ProcessId;
  integration: string;
  taskId: TaskId;
  /** The first line of its commits. */
  title: string;
  /** Its files are all checked out, so any change to them is the attempt's. */
  isReady?: boolean;
  /** The commit that holds all of the attempt's work. The files no longer matter. */
  work?: string;
  result?: string;
}

export function saveRecord(record: WorktreeRecord): void {
  writeFileSync(`${record.path}.draft`, JSON.stringify(record), { mode: 0o600, flush: true });
  renameSync(`${record.path}.draft`, `${record.path}.json`);
}

export function removeRecord({ path }: WorktreeRecord): void {
  rmSync(`${path}.json`, { force: true });
}

export function recordsOfDeadWorkers(folder: string): WorktreeRecord[] {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return readdirSync(folder)
    .filter((name) => name.endsWith(".json"))
    .flatMap((name): WorktreeRecord[] => {
      try {
        const record: WorktreeRecord = JSON.parse(readFileSync(`${folder}/${name}`, "utf8"));
        return livenessOf(record.worker) === "dead" ? [record] : [];
      } catch {
        // Its worker has just removed it.
        return [];
      }
    });
}
