import { hash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { Command } from "@tasks/runtime";
import type { Failure } from "../job/job.js";
import type { RunTask } from "../runs/run-step.js";
import type { CheckContext } from "./context.js";

/** Long enough for a review to wait over a weekend. */
const maxAgeMs = 7 * 24 * 3_600_000;

/** Calls `run`, unless this check has passed on the same files for the same tasks. */
export async function skipIfPassed(
  { runtime, pool, prepare }: CheckContext,
  { check, commit, tasks }: { check: Command; commit: string; tasks: RunTask[] },
  run: () => Promise<Failure | undefined>,
): Promise<Failure | undefined> {
  if (!pool) return run();
  const { repository } = pool;
  const names = tasks.map(({ task }) => [task.id, task.createdAt, task.subject]);
  const facts = [await repository.getTree(commit), repository.prefix, check, prepare, names];
  const file = path.join(getFolder(runtime.dir), hash("sha256", JSON.stringify(facts)));
  if (isRecent(file)) return undefined;
  const failure = await run();
  if (failure) return failure;
  mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(file, "");
  return undefined;
}

export function prunePassedChecks(runsFolder: string): void {
  const folder = getFolder(runsFolder);
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    const file = path.join(folder, name);
    if (!isRecent(file)) rmSync(file, { force: true });
  }
}

function isRecent(file: string): boolean {
  return Date.now() - (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) < maxAgeMs;
}

function getFolder(runsFolder: string): string {
  return path.join(runsFolder, "passed-checks");
}
