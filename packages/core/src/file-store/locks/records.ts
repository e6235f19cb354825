import { existsSync, renameSync, statSync, utimesSync } from "node:fs";
import path from "node:path";
import { currentProcess, livenessOf, pidOf } from "@tasks/process";
import type { TaskId } from "../../model/ids.js";
import { wallClockMs } from "../../time.js";
import { ignoreMissing, listFolder, readText, removeFile, writePrivateFile } from "../disk.js";
import type { Layout } from "../layout.js";

/** The list's lock, or one task's. */
export type LockName = "list" | TaskId;

/** How long a lock lasts if its holder's liveness is unknown. Claude Code uses the same timeout. */
export const staleMs = 10_000;

/**
 * A file whose name says who wants which locks: `scope~token~process`. A process creates its
 * record, lists the others, and proceeds only if none overlaps. Of two competitors, at least one
 * sees the other. Names are never reused, so removing a dead process's record cannot remove a live
 * one's.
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
 * A large change excludes our own processes with its record, and creates each task's lock directory
 * only while it writes that task. Claude Code would give up waiting for a longer lock.
 */
export function isLarge(names: LockName[]): boolean {
  return names.length > 256;
}

export const many = "many";
const revoked = "revoked";

function getRecordPath(layout: Layout, { scope, token, holder }: Omit<LockRecord, "file">): string {
  return `${layout.lockRecords}${path.sep}${scope}~${token}~${encodeURIComponent(holder)}`;
}

export function createLockRecord(layout: Layout, names: LockName[], token: string): LockRecord {
  const joined = names.join("+");
  const scope = joined.length > 0 && joined.length <= 60 ? joined : many;
  const parts = { scope, names, token, holder: currentProcess() };
  const file = getRecordPath(layout, parts);
  try {
    // A record that is still empty overlaps nothing. That is safe, because its writer has not yet
    // listed the other records.
    writePrivateFile(file, scope === many ? joined : "");
  } catch (error) {
    if (existsSync(file)) removeFile(file);
    throw error;
  }
  return { file, ...parts };
}

/** A live process's record never expires, so a failed removal must be retried. */
export function removeLockRecord(record: LockRecord): void {
  try {
    removeFile(record.file);
  } catch {
    setTimeout(() => removeLockRecord(record), 100).unref();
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
  return listFolder(layout.lockRecords).flatMap((name) => parseRecord(layout, name) ?? []);
}

function parseRecord(layout: Layout, name: string): LockRecord | undefined {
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
    // The holder cannot be identified, so the record expires by age.
    return holder;
  }
}

/** Whether the holder is dead. If its liveness is unknown, the record's age decides. */
export function isStale(record: LockRecord): boolean {
  if (record.holder === revoked) return true;
  const liveness = livenessOf(record.holder);
  if (liveness !== "unknown") return liveness === "dead";
  const touched = statSync(record.file, { throwIfNoEntry: false })?.mtimeMs;
  return touched !== undefined && wallClockMs() - touched > staleMs;
}

/**
 * Renames a stale record, so that a holder that was only stalled notices that it has lost the lock.
 */
export function revoke(layout: Layout, record: LockRecord): LockRecord | undefined {
  const file = getRecordPath(layout, { ...record, holder: revoked });
  return ignoreMissing(() => renameSync(record.file, file) ?? { ...record, file, holder: revoked });
}

/** A token starts with the time at which it was made. */
export function getTokenTime(token: string): number {
  return Number.parseInt(token, 36);
}

export function describeHolder({ holder }: LockRecord): string {
  const [host] = holder.slice(holder.indexOf("@") + 1).split("+");
  return holder === revoked ? "a process that has ended" : `process ${pidOf(holder)} on ${host}`;
}
