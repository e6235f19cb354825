import { closeSync, openSync, readdirSync, renameSync, statSync } from "node:fs";
import path from "node:path";
import { currentProcess, livenessOf, pidOf } from "@tasks/process";
import type { TaskId } from "../../model/ids.js";
import { ifPresent, privateFile } from "../disk.js";
import type { Layout } from "../layout.js";

/** The list's lock, or one task's. */
export type LockName = "list" | TaskId;

/** How long a lock lasts when its holder cannot be known. Claude Code uses the same time. */
export const staleMs = 10_000;

/**
 * An empty file whose name says who wants which locks: `scope~token~process`. A process makes its
 * record, then lists the others, and goes on only if none overlaps. Of two rivals at least one
 * sees the other. No name is ever used twice, so removing a dead one's cannot hit a living one's.
 */
export interface LockRecord {
  file: string;
  /** `list`, task ids joined by `+`, or `tasks` for all of them. */
  scope: string;
  token: string;
  holder: string;
}

export const allTasks = "tasks";
const revoked = "revoked";

export function scopeOf(names: LockName[]): string {
  return names.length > 6 ? allTasks : names.join("+");
}

export function overlaps(a: string, b: string): boolean {
  if (a === "list" || b === "list") return a === b;
  return a === allTasks || b === allTasks || a.split("+").some((id) => b.split("+").includes(id));
}

function recordOf(layout: Layout, scope: string, token: string, holder: string): LockRecord {
  const file = `${layout.lockRecords}${path.sep}${scope}~${token}~${encodeURIComponent(holder)}`;
  return { file, scope, token, holder };
}

export function announce(layout: Layout, scope: string, token: string): LockRecord {
  const record = recordOf(layout, scope, token, currentProcess());
  closeSync(openSync(record.file, "wx", privateFile));
  return record;
}

export function readRecords(layout: Layout): LockRecord[] {
  return (ifPresent(() => readdirSync(layout.lockRecords)) ?? []).flatMap((name) => {
    const [, scope, token, holder] = /^([\w+]+)~([\w-]+)~(.+)$/.exec(name) ?? [];
    if (!scope || !token || !holder) return [];
    return {
      file: layout.lockRecords + path.sep + name,
      scope,
      token,
      holder: decodeURIComponent(holder),
    };
  });
}

/** Whether a record no longer counts. Age decides only where the holder cannot be known. */
export function hasLapsed(record: LockRecord): boolean {
  if (record.holder === revoked) return true;
  const liveness = livenessOf(record.holder);
  if (liveness !== "unknown") return liveness === "dead";
  const touched = statSync(record.file, { throwIfNoEntry: false })?.mtimeMs;
  return touched !== undefined && Date.now() - touched > staleMs;
}

/** Renames a lapsed record, so that a holder that was only stalled finds it gone. */
export function revoke(layout: Layout, record: LockRecord): LockRecord | undefined {
  const renamed = recordOf(layout, record.scope, record.token, revoked);
  return ifPresent(() => renameSync(record.file, renamed.file) ?? renamed);
}

/** A token starts with the time at which it was made. */
export function timeOfToken(token: string): number {
  return Number.parseInt(token, 36);
}

export function describeHolder({ holder }: LockRecord): string {
  const host = holder.slice(holder.indexOf("@") + 1);
  return holder === revoked ? "a process that has ended" : `process ${pidOf(holder)} on ${host}`;
}
