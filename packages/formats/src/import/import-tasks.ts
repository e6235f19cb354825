import {
  type ImportedTask,
  type ImportOptions,
  type ImportReport,
  TaskError,
  type TaskList,
} from "@tasks/core";
import { toOneLine } from "../text.js";
import { ImportError } from "./import-error.js";
import { type ImportInput, readInput } from "./input/read-input.js";
import { findRepeats, type Repeats } from "./matching/match-tasks.js";
import type { BackupFile } from "./readers/backup.js";
import type { Source, SourceFormat, SourceTask } from "./source.js";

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
    warnings: report.warnings.map((text) => toOneLine(text)),
  };
}

async function importSource(
  list: TaskList,
  source: Source,
  options: ImportOptions,
): Promise<ImportReport> {
  const pages = [await list.list(), await list.list({ archived: true })];
  const repeats = findRepeats(
    source,
    pages.flatMap((page) => page.tasks),
  );
  const tasks = source.tasks.map((task) => importedTask(task, source.format, repeats));
  const report = await list
    .import(tasks, options)
    .catch((error) => throwAtPlace(error, (_, index) => source.tasks[index]?.locate() ?? "input"));
  return {
    created: report.created,
    skipped: report.skipped + source.skipped,
    warnings: [...source.warnings, ...repeats.warnings, ...report.warnings],
  };
}

function importedTask(task: SourceTask, format: SourceFormat, repeats: Repeats): ImportedTask {
  const { id, locate, otherFields, metadata, ...content } = task;
  return {
    ...content,
    key: id,
    importId: repeats.importIdOf(task),
    sameAs: repeats.pairs.get(task)?.id,
    metadata: { ...metadata, importedFrom: { format, id, fields: otherFields } },
  };
}

/** The list names a task that it refuses by its position, as `tasks[3].subject`. A person needs the line. */
function throwAtPlace(error: unknown, locate: BackupFile["locate"]): never {
  if (!(error instanceof TaskError)) throw error;
  const [, part, index, cause] = /^(\w+)\[(\d+)\][. ](.*?)\.?$/s.exec(error.message) ?? [];
  throw part && cause ? new ImportError(locate(part, Number(index)), cause, error.code) : error;
}
