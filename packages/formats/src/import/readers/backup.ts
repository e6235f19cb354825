import type { Backup, ImportOptions, ImportReport, TaskList } from "@tasks/core";
import type { GraphTask } from "../../graph/schedule.js";
import { ImportError } from "../import-error.js";
import { isRecord, type Located } from "../parsers/fields.js";

export const backupFormat = { format: "tasks", version: 1 } as const;

/** A backup. The list validates the records, and `locate` finds the line of an invalid one. */
export interface BackupFile {
  format: "backup";
  graph: GraphTask[];
  restore(list: TaskList, options: ImportOptions): Promise<ImportReport>;
  locate(collection: string, index: number): string;
}

export type BackupPart = Pick<BackupFile, "locate"> & { backup: Backup };

export function isBackupHeader(value: unknown): boolean {
  return isRecord(value) && value.format === backupFormat.format && "version" in value;
}

export function readBackup(header: Located, records: Iterable<Located>): BackupFile {
  const { backup, locate } = readBackupPart(header, records);
  assertBackupComplete(header, { tasks: backup.tasks.length, history: backup.history.length });
  const restore: BackupFile["restore"] = (list, options) => list.load(backup, options);
  return { format: "backup", graph: backup.tasks, restore, locate };
}

export function assertBackupComplete(
  header: Located,
  found: Record<"tasks" | "history", number>,
): void {
  const counts = header.value as Record<string, unknown>;
  for (const [part, length] of Object.entries(found)) {
    if (counts[part] === length) continue;
    const cause = `the header counts ${counts[part]} records of ${part}, and the file has ${length}, so it was cut short or edited`;
    throw new ImportError(header.locate([]), cause);
  }
}

export function readBackupPart(header: Located, records: Iterable<Located>): BackupPart {
  const { version, highestId } = header.value as Record<string, unknown>;
  if (version !== backupFormat.version) {
    const cause = `this backup has version ${version}: upgrade tasks to read it`;
    throw new ImportError(header.locate([]), cause, "newer_format");
  }

  const parts = { tasks: [] as Located[], history: [] as Located[] };
  for (const record of records) {
    const { task, history } = isRecord(record.value) ? record.value : {};
    if (!task && !history) throw new ImportError(record.locate([]), 'expected "task" or "history"');
    (task ? parts.tasks : parts.history).push({ ...record, value: task ?? history });
  }

  const [tasks, history] = Object.values(parts).map((part) => part.map(({ value }) => value));
  return {
    backup: { highestId, tasks, history } as Backup,
    locate: (part, index) => (parts[part as keyof typeof parts]?.[index] ?? header).locate([]),
  };
}
