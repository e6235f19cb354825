import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import type { Obstacle, TaskId, TaskList, Usage } from "@tasks/core";
import { livenessOf } from "@tasks/process";
import type { Command } from "@tasks/runtime";
import type { Openings } from "@tasks/sandbox";
import type { WorkOptions } from "./options.js";
import type { PlanSummary, Stop } from "./summary.js";

/** What a worker is doing, or how it ended. */
export interface WorkerStatus {
  name: string;
  process: string;
  /** `died`: its process ended without a summary. */
  state: "working" | "waiting" | "paused" | "finished" | "died";
  /** Times are in milliseconds since 1970. */
  startedAt: number;
  endedAt?: number;
  pausedUntil?: number;
  /** The tasks that it holds. */
  active: TaskId[];
  usage: Usage;
  budgetUsd?: number;
  maxTokens?: number;
  repository: string;
  branch?: string;
  remote?: string;
  /** These stay in the user's own data folder, since a command from a shared store is never run. */
  /** By profile, where an empty name is the default. */
  checks: Record<string, Command | undefined>;
  prepare?: WorkOptions["prepare"];
  timeoutMs?: number;
  /** Set if its steps are confined. */
  sandbox?: Openings;
  commandLine?: string;
  /** As in the summary. */
  baseProblem?: string;
  plans?: PlanSummary[];
  /** The tasks that it could not take, as when their blockers' work is on another branch. */
  leftOut?: Obstacle[];
  stopped?: Stop;
  warnings: string[];
}

const maxKeptWorkers = 20;

export function saveWorkerStatus(runsFolder: string, status: WorkerStatus): void {
  const folder = path.join(runsFolder, "workers");
  const file = path.join(folder, `${status.startedAt}-${Number.parseInt(status.process, 10)}.json`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(`${file}.draft`, JSON.stringify(status), { mode: 0o600 });
  renameSync(`${file}.draft`, file);
  if (status.state !== "finished") return;
  for (const name of readdirSync(folder).sort().slice(0, -maxKeptWorkers))
    rmSync(path.join(folder, name), { force: true });
}

/** The latest workers on this list and machine, newest first. */
export function listWorkers(list: TaskList): WorkerStatus[] {
  const folder = path.join(list.settings.runsFolder, "workers");
  const names = existsSync(folder)
    ? readdirSync(folder).filter((name) => name.endsWith(".json"))
    : [];
  return names
    .sort()
    .reverse()
    .flatMap((name): WorkerStatus[] => {
      try {
        const status: WorkerStatus = JSON.parse(readFileSync(path.join(folder, name), "utf8"));
        const hasDied = status.state !== "finished" && livenessOf(status.process) === "dead";
        return [
          hasDied ? { ...status, state: "died", active: [], pausedUntil: undefined } : status,
        ];
      } catch {
        // It was just pruned, or a power cut left it empty. It is not flushed, since no work rests on it.
        return [];
      }
    });
}
