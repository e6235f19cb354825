import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { oneLine } from "@tasks/process/child";
import { ignoreMissing } from "../../storage/files.js";

/** What dreaming needs of a completed task. */
export interface CompletedTask {
  id: string;
  subject: string;
  result?: string;
  notes: { text: string }[];
  /** ISO 8601. */
  completedAt?: string;
}

/** What dreaming needs of a task list. A `TaskList` of `@tasks/core` fits. */
export interface DreamSource {
  list(query: { status: "completed"; archived?: boolean }): Promise<{ tasks: CompletedTask[] }>;
  /** Grows whenever a task's text is purged. */
  countPurges?(): Promise<number>;
}

/** A summary of completed tasks, of bounded length. */
export interface Digest {
  text: string;
  /** How many tasks it covers. */
  taskCount: number;
  /** When the latest of them was completed. */
  through: string;
  /**
   * Covered tasks that `through` cannot identify: completed at exactly that time, or with no time.
   */
  alsoSeen: string[];
  /** The list's purge count before its tasks were read. Absent means 0. */
  purgeCount?: number;
}

/** The digest of the runs folder `dir`, if a dream has written one. */
export function readDigest(dir: string): Digest | undefined {
  const text = ignoreMissing(() => readFileSync(path.join(dir, "digest.json"), "utf8"));
  try {
    return text === undefined ? undefined : JSON.parse(text);
  } catch {
    // The next dream writes it afresh from the list.
    return undefined;
  }
}

/** Deletes the digest if the list has had a purge since, because it may quote the purged text. */
export async function readCurrentDigest(
  dir: string,
  list: Pick<DreamSource, "countPurges">,
): Promise<Digest | undefined> {
  const digest = readDigest(dir);
  if (!digest || !list.countPurges || (digest.purgeCount ?? 0) === (await list.countPurges()))
    return digest;
  try {
    rmSync(path.join(dir, "digest.json"), { force: true });
  } catch {
    // A reader needs no write access. The digest is withheld either way.
  }
  return undefined;
}

export function writeDigest(dir: string, digest: Digest, scratchFolder: string): void {
  const temporary = path.join(scratchFolder, "digest.json");
  writeFileSync(temporary, JSON.stringify(digest, null, 2), { mode: 0o600, flush: true });
  renameSync(temporary, path.join(dir, "digest.json"));
}

/** A list's completed tasks, archived ones included, as plain data. */
export async function completedTasks(source: DreamSource): Promise<CompletedTask[]> {
  // The working list is read first, so a task that is archived meanwhile is not missed.
  const working = await source.list({ status: "completed" });
  const archived = await source.list({ status: "completed", archived: true });
  const byId = new Map([...archived.tasks, ...working.tasks].map((task) => [task.id, task]));
  return Array.from(byId.values(), ({ id, subject, result, notes, completedAt }) => ({
    id,
    subject,
    result,
    notes,
    completedAt,
  }));
}

/** The tasks that a digest does not cover, newest first, and the next digest's cursor. */
export async function findUnseenTasks(
  source: DreamSource | CompletedTask[],
  digest: Digest | undefined,
): Promise<{ tasks: CompletedTask[] } & Pick<Digest, "through" | "alsoSeen">> {
  const completed = Array.isArray(source) ? source : await completedTasks(source);
  const getTime = (task: CompletedTask): string => task.completedAt ?? "";
  const all = [...completed]
    .reverse()
    .sort(
      (first, second) =>
        Number(getTime(second) > getTime(first)) - Number(getTime(second) < getTime(first)),
    );

  const seen = new Set(digest?.alsoSeen);
  const before = digest?.through ?? "";
  const isAmbiguous = (task: CompletedTask, mark: string): boolean =>
    ["", mark].includes(getTime(task));
  const tasks = all.filter((task) =>
    isAmbiguous(task, before) ? !seen.has(task.id) : getTime(task) > before,
  );
  const through = all[0] && getTime(all[0]) > before ? getTime(all[0]) : before;
  const alsoSeen = all.filter((task) => isAmbiguous(task, through)).map((task) => task.id);
  return { tasks, through, alsoSeen };
}

export function formatTaskLine(
  { id, subject, result, notes }: CompletedTask,
  length: number,
): string {
  const lessons = notes.map((note) => note.text).join(" | ");
  return [
    `- #${id} ${oneLine(subject, length / 2)}`,
    result ? `: ${oneLine(result, length)}` : "",
    lessons && ` (notes: ${oneLine(lessons, length)})`,
  ].join("");
}

/** Builds a digest without a model: the newest tasks, then the old digest, as far as they fit. */
export function extractDigest(tasks: CompletedTask[], old: string, maxLength: number): string {
  const hasResultOrNotes = (task: CompletedTask): boolean => !!task.result || task.notes.length > 0;
  const ids = new Set(tasks.map((task) => task.id));
  const lines = [
    ...tasks
      .filter(hasResultOrNotes)
      .map((task) => formatTaskLine(task, Math.min(200, maxLength / 4))),
    ...old.split("\n").filter((line) => line && !ids.has(line.match(/^- #(\d+) /)?.[1] ?? "")),
    ...tasks.filter((task) => !hasResultOrNotes(task)).map((task) => formatTaskLine(task, 200)),
  ];
  return joinLinesWithin(lines, maxLength);
}

export function joinLinesWithin(lines: string[], maxLength: number): string {
  let length = -1;
  const firstOver = lines.findIndex((line) => {
    length += line.length + 1;
    return length > maxLength;
  });
  return (firstOver === -1 ? lines : lines.slice(0, firstOver)).join("\n");
}
