import {
  type ImportedTask,
  type ImportOptions,
  type ImportReport,
  TaskError,
  type TaskList,
} from "@tasks/core";
import { ImportError } from "./import-error.js";
import { type Origin, originOf } from "./origin.js";
import type { BackupFile } from "./read/backup.js";
import { type ImportInput, readInput } from "./read/input.js";
import type { Source, SourceFormat, SourceTask } from "./read/source.js";
import { oneLine } from "./text.js";

/** What an import did. `warnings` names all that it skipped, guessed or dropped. */
export interface ImportResult extends ImportReport {
  format: SourceFormat | "backup";
}

/** Adds a plan, another tool's backlog or a backup to a list, whole or not at all. */
export async function importTasks(
  list: TaskList,
  input: ImportInput,
  options: ImportOptions = {},
): Promise<ImportResult> {
  const source = await readInput(input);

  const report =
    source.format === "backup"
      ? await list.load(source.backup, options).catch((error) => throwAtPlace(error, source.locate))
      : await importSource(list, source, options);
  return {
    format: source.format,
    ...report,
    warnings: report.warnings.map((text) => oneLine(text)),
  };
}

async function importSource(
  list: TaskList,
  source: Source,
  options: ImportOptions,
): Promise<ImportReport> {
  const pages = [await list.list(), await list.list({ archived: true })];
  const origin = originOf(
    source,
    pages.flatMap((page) => page.tasks),
  );
  const tasks = source.tasks.map((task) => importedTask(task, source.format, origin));
  const report = await list
    .import(tasks, options)
    .catch((error) => throwAtPlace(error, (_, index) => source.tasks[index]?.locate() ?? "input"));
  return {
    created: report.created,
    skipped: report.skipped + source.skipped,
    warnings: [...source.warnings, ...changesNotTaken(source, origin), ...report.warnings],
  };
}

function importedTask(task: SourceTask, format: SourceFormat, origin: Origin): ImportedTask {
  const { id, locate, otherFields, metadata, ...content } = task;
  return {
    ...content,
    key: id,
    importId: `${origin.name}:${id}`,
    metadata: { ...metadata, importedFrom: { format, id, fields: otherFields } },
  };
}

function changesNotTaken({ tasks }: Source, origin: Origin): string[] {
  return tasks.flatMap(({ id, subject }) => {
    const earlier = origin.tasks.get(id);
    if (!earlier || earlier.subject === subject) return [];
    return `Skipped ${id}, "${oneLine(subject, 60)}": it is already here as #${earlier.id}, with another subject.`;
  });
}

/** The list names a task that it refuses by its position, as `tasks[3].subject`. A person needs the line. */
function throwAtPlace(error: unknown, locate: BackupFile["locate"]): never {
  if (!(error instanceof TaskError)) throw error;
  const [, part, index, cause] = /^(\w+)\[(\d+)\][. ](.*?)\.?$/s.exec(error.message) ?? [];
  throw part && cause ? new ImportError(locate(part, Number(index)), cause, error.code) : error;
}
