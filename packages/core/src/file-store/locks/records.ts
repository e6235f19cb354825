import { existsSync, renameSync, statSync, utimesSync } from "node:fs";
import path from "node:path";
import { currentProcess, livenessOf, pidOf } from "@tasks/process";
import type { TaskId } from "../../model/ids.js";
import { wallClockMs } from "../../time.js";
import { ifPresent, namesIn, readText, removeFile, writePrivateFile } from "../disk.js";
import type { Layout } from "../layout.js";

/** The list's lock, or one task's. */
export type LockName = "list" | TaskId;

/** How long a lock lasts when its holder cannot be known. Claude Code uses the same time. */
export const staleMs = 10_000;

/**
 * A file whose name says who wants which locks: `scope~token~process`. A process makes its record,
 * then lists the others, and goes on only if none overlaps. Of two rivals at least one sees the
 * other. No name is ever used twice, so removing a dead one's cannot hit a living one's.
 */
export interface LockRecord {
  file: string;
  /** The names joined by `+`, or `many` when they are too long for that and are the file's content. */
  scope: string;
  names: LockName[];
  token: string;
  holder: string;
}

/**
 * A large change keeps our processes out by its record, and makes a task's
 * directory only for the moment that it needs it. Claude Code would give up on a longer hold.
 */
export function isLarge(names: LockName[]): boolean {
  return names.length > 256;
}

export const many = "many";
const revoked = "revoked";

function fileOf(layout: Layout, { scope, token, holder }: Omit<LockRecord, "file">): string {
  return `${layout.lockRecords}${path.sep}${scope}~${token}~${encodeURIComponent(holder)}`;
}

export function announce(layout: Layout, names: LockName[], token: string): LockRecord {
  const joined = names.join("+");
  const scope = joined.length > 0 && joined.length <= 60 ? joined : many;
  const parts = { scope, names, token, holder: currentProcess() };
  const file = fileOf(layout, parts);
  try {
    // Content that is not there yet overlaps nothing, and rightly: its writer has yet to look.
    writePrivateFile(file, scope === many ? joined : "");
  } catch (error) {
    if (existsSync(file)) removeFile(file);
    throw error;
  }
  return { file, ...parts };
}

/** A living process's record never lapses, so one that cannot be removed now must be later. */
export function withdraw(record: LockRecord): void {
  try {
    removeFile(record.file);
  } catch {
    setTimeout(() => withdraw(record), 100).unref();
  }
}

export function touch({ file }: LockRecord): void {
  try {
    utimesSync(file, new Date(), new Date());
  } catch {
    // It was revoked, which the check before the commit finds.
  }
}

const recordName = /^([\w+]+)~([\w-]+)~(.+)$/;

export function readRecords(layout: Layout): LockRecord[] {
  return namesIn(layout.lockRecords).flatMap((name) => recordOf(layout, name) ?? []);
}

function recordOf(layout: Layout, name: string): LockRecord | undefined {
  const [, scope, token, holder] = recordName.exec(name) ?? [];
  if (!scope || !token || !holder) return undefined;
  const file = layout.lockRecords + path.sep + name;
  const names = (scope === many ? readText(file) : scope)?.match(/\w+/g) ?? [];
  return { file, scope, names, token, holder: decode(holder) };
}

function decode(holder: string): string {
  try {
    return decodeURIComponent(holder);
  } catch {
    // Nobody we can know, so the record lapses by age.
    return holder;
  }
}

/** Whether a record no longer counts. Age decides only where the holder cannot be known. */
export function hasLapsed(record: LockRecord): boolean {
  if (record.holder === revoked) return true;
  const liveness = livenessOf(record.holder);
  if (liveness !== "unknown") return liveness === "dead";
  const touched = statSync(record.file, { throwIfNoEntry: false })?.mtimeMs;
  return touched !== undefined && wallClockMs() - touched > staleMs;
}

/** Renames a lapsed record, so that a holder that was only stalled finds it gone. */
export function revoke(layout: Layout, record: LockRecord): LockRecord | undefined {
  const file = fileOf(layout, { ...record, holder: revoked });
  return ifPresent(() => renameSync(record.file, file) ?? { ...record, file, holder: revoked });
}

/** A token starts with the time at which it was made. */
export function timeOfToken(token: string): number {
  return Number.parseInt(token, 36);
}

export function describeHolder({ holder }: LockRecord): string {
  const host = holder.slice(holder.indexOf("@") + 1);
  return holder === revoked ? "a process that has ended" : `process ${pidOf(holder)} on ${host}`;
}
