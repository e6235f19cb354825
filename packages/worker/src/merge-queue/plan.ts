// The merge queue's decisions. They are pure: merge-queue.ts carries them out.

/** A task's finished work, waiting to land. */
export interface Entry {
  /** Entries share a batch only if they have the same key. One with none is checked by itself. */
  batchKey?: string;
  /** It is only checked, and nothing is built on it. */
  isDryRun?: boolean;
  /** Lowered when a batch with it fails, which bisects that batch. */
  maxBatch: number;
  /** Its check failed beside others, and is repeated with no other check running. */
  mustRunAlone?: boolean;
  /** It does not merge onto the entries ahead of it. That counts only once they have landed. */
  hasConflict?: boolean;
}

/** One check of some entries, merged onto all those ahead of them. */
export interface Build<Item extends Entry = Entry> {
  entries: Item[];
  status: "running" | "passed" | "failed";
  /** Another check ran at the same time. */
  overlapped: boolean;
}

export interface QueueState<Item extends Entry, Run extends Build<Item>> {
  /** In the order in which they will land. */
  entries: Item[];
  /** In the same order. */
  builds: Run[];
  /** How many checks are running, including cancelled ones that have not stopped yet. */
  running: number;
  /** How many may run at once. */
  window: number;
}

export type Action<Item, Run> =
  | { kind: "start"; entries: Item[] }
  | { kind: "return"; entry: Item }
  | { kind: "land" | "bisect" | "rerun_alone" | "reject" | "cancel"; build: Run };

/** The next thing to do, or undefined to wait for a check or a new entry. */
export function planNextAction<Item extends Entry, Run extends Build<Item>>({
  entries,
  builds,
  running,
  window,
}: QueueState<Item, Run>): Action<Item, Run> | undefined {
  const [head] = entries;
  if (head?.hasConflict) return { kind: "return", entry: head };

  const [first] = builds;
  if (first?.status === "passed") return { kind: "land", build: first };
  if (first?.status === "failed") {
    const kind = first.entries.length > 1 ? "bisect" : first.overlapped ? "rerun_alone" : "reject";
    return { kind, build: first };
  }

  // Builds behind a failed one include its work, so they will be thrown away whoever is to blame.
  const failedAt = builds.findIndex(
    ({ status, entries }) => status === "failed" && !entries[0]?.isDryRun,
  );
  if (failedAt >= 0) {
    const behind = builds[failedAt + 1];
    return behind && { kind: "cancel", build: behind };
  }

  const built = new Set(builds.flatMap((build) => build.entries));
  const waiting = entries.filter((entry) => !built.has(entry) && !entry.hasConflict);
  const [next] = waiting;
  const isExclusive = next?.mustRunAlone || (first?.status === "running" && head?.mustRunAlone);
  if (!next || running >= (isExclusive ? 1 : window)) return undefined;
  return { kind: "start", entries: chooseBatch(next, waiting) };
}

/** Takes what is waiting now. It never waits for a batch to fill. */
function chooseBatch<Item extends Entry>(first: Item, waiting: Item[]): Item[] {
  const size =
    first.isDryRun || first.mustRunAlone || first.batchKey === undefined ? 1 : first.maxBatch;
  const batch = waiting.slice(0, size);
  const end = batch.findIndex(
    (entry) =>
      entry !== first &&
      (entry.batchKey !== first.batchKey ||
        entry.isDryRun ||
        entry.mustRunAlone ||
        entry.maxBatch > size),
  );
  return end < 0 ? batch : batch.slice(0, end);
}

export interface Window {
  size: number;
  max: number;
  /** Builds that have landed since the size last changed. */
  streak: number;
}

/** A check that fails beside others and passes alone cannot run beside itself, or is flaky. */
export function shrinkWindow({ size, max }: Window): Window {
  return { size: Math.max(1, Math.floor(size / 2)), max, streak: 0 };
}

/** It grows back slowly, so that one flaky failure does not slow the whole night. */
export function growWindow({ size, max, streak }: Window): Window {
  return streak < 20
    ? { size, max, streak: streak + 1 }
    : { size: Math.min(size + 1, max), max, streak: 0 };
}
