import { readFileSync, renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import { unlessMissing } from "../disk/files.js";
import { oneLine } from "../text.js";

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
}

/** What completed work has taught, in a bounded number of characters. */
export interface Digest {
  text: string;
  /** How many tasks have been folded into it. */
  taskCount: number;
  /** When the latest of them was completed. */
  through: string;
  /** The tasks that `through` cannot account for: completed at that very time, or at none known. */
  alsoSeen: string[];
}

/** The digest of the runs folder `dir`, if a dream has written one. */
export function readDigest(dir: string): Digest | undefined {
  const text = unlessMissing(() => readFileSync(path.join(dir, "digest.json"), "utf8"));
  try {
    return text === undefined ? undefined : JSON.parse(text);
  } catch {
    // The next dream writes it afresh from the list.
    return undefined;
  }
}

export function writeDigest(dir: string, digest: Digest, scratchFolder: string): void {
  const draft = path.join(scratchFolder, "digest.json");
  writeFileSync(draft, JSON.stringify(digest, null, 2), { mode: 0o600, flush: true });
  renameSync(draft, path.join(dir, "digest.json"));
}

/** A list's completed tasks, archived ones included, as plain data. */
export async function completedTasks(source: DreamSource): Promise<CompletedTask[]> {
  // In this order, a task that is archived meanwhile is met twice rather than never.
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

/** The tasks that a digest has not seen, newest first, and the marks of one that has. */
export async function unseenTasks(
  source: DreamSource | CompletedTask[],
  digest: Digest | undefined,
): Promise<{ tasks: CompletedTask[] } & Pick<Digest, "through" | "alsoSeen">> {
  const completed = Array.isArray(source) ? source : await completedTasks(source);
  const timeOf = (task: CompletedTask): string => task.completedAt ?? "";
  const all = [...completed]
    .reverse()
    .sort(
      (first, second) =>
        Number(timeOf(second) > timeOf(first)) - Number(timeOf(second) < timeOf(first)),
    );

  const seen = new Set(digest?.alsoSeen);
  const before = digest?.through ?? "";
  const isAmbiguous = (task: CompletedTask, mark: string): boolean =>
    ["", mark].includes(timeOf(task));
  const tasks = all.filter((task) =>
    isAmbiguous(task, before) ? !seen.has(task.id) : timeOf(task) > before,
  );
  const through = all[0] && timeOf(all[0]) > before ? timeOf(all[0]) : before;
  const alsoSeen = all.filter((task) => isAmbiguous(task, through)).map((task) => task.id);
  return { tasks, through, alsoSeen };
}

export function lineOf({ id, subject, result, notes }: CompletedTask, length: number): string {
  const lessons = notes.map((note) => note.text).join(" | ");
  return [
    `- #${id} ${oneLine(subject, length / 2)}`,
    result ? `: ${oneLine(result, length)}` : "",
    lessons && ` (notes: ${oneLine(lessons, length)})`,
  ].join("");
}

/** Without a model: the newest tasks first, then the old digest, for as far as there is room. */
export function extractDigest(tasks: CompletedTask[], old: string, maxLength: number): string {
  const taughtSomething = (task: CompletedTask): boolean => !!task.result || task.notes.length > 0;
  const ids = new Set(tasks.map((task) => task.id));
  const lines = [
    ...tasks.filter(taughtSomething).map((task) => lineOf(task, Math.min(200, maxLength / 4))),
    ...old.split("\n").filter((line) => line && !ids.has(line.match(/^- #(\d+) /)?.[1] ?? "")),
    ...tasks.filter((task) => !taughtSomething(task)).map((task) => lineOf(task, 200)),
  ];
  return linesWithin(lines, maxLength);
}

export function linesWithin(lines: string[], maxLength: number): string {
  let length = -1;
  const firstOver = lines.findIndex((line) => {
    length += line.length + 1;
    return length > maxLength;
  });
  return (firstOver === -1 ? lines : lines.slice(0, firstOver)).join("\n");
}
