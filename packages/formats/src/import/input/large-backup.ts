import { closeSync, createReadStream, openSync, readSync } from "node:fs";
import type { Backup, ImportOptions, ImportReport, TaskList } from "@tasks/core";
import type { GraphTask } from "../../graph/schedule.js";
import { ImportError } from "../import-error.js";
import type { Located } from "../parsers/fields.js";
import { parseJson } from "../parsers/json.js";
import { assertSizeWithinLimit } from "../parsers/text-file.js";
import {
  assertBackupComplete,
  type BackupFile,
  type BackupPart,
  readBackupPart,
} from "../readers/backup.js";

/** A backup that is over the import limit. It is read and restored a part at a time. */
export class LargeBackup implements BackupFile {
  readonly format = "backup";
  /** The graph of the tasks, without their text. */
  readonly graph: GraphTask[] = [];
  #part?: BackupPart;

  constructor(
    private readonly path: string,
    private readonly name: string,
    private readonly partLength = 4 * 2 ** 20,
  ) {}

  /** Finds a line of the part that was read last. */
  readonly locate: BackupFile["locate"] = (part, index) =>
    this.#part?.locate(part, index) ?? this.name;

  restore(list: TaskList, options: ImportOptions): Promise<ImportReport> {
    return list.loadParts(() => this.#readParts(), options);
  }

  async *#readParts(): AsyncGenerator<Backup> {
    const counts = { tasks: 0, history: 0 };
    const records: Located[] = [];
    let header: Located | undefined;
    let length = 0;
    let lineNumber = 0;
    this.graph.length = 0;
    const takePart = (first: Located): Backup => {
      this.#part = readBackupPart(first, records.splice(0));
      const { backup } = this.#part;
      counts.tasks += backup.tasks.length;
      counts.history += backup.history.length;
      for (const { id, blockedBy, parent, status, hold, owner } of backup.tasks) {
        this.graph.push({ id, blockedBy, parent, status, hold: hold && "on hold", owner });
      }
      length = 0;
      return backup;
    };
    for await (const line of readLines(this.path, this.name)) {
      const location = `${this.name}:${++lineNumber}`;
      if (line.trim() === "") continue;
      const record = parseJson(line, () => location);
      if (header) records.push(record);
      header ??= record;
      length += line.length;
      if (length >= this.partLength) yield takePart(header);
    }
    if (!header) throw new ImportError(this.name, "it is empty");
    yield takePart(header);
    assertBackupComplete(header, counts);
  }
}

/** Whether the bytes are the start of a backup as `export` writes it. */
export function startsLikeBackup(bytes: Uint8Array): boolean {
  return /^\s*\{\s*"format":\s*"tasks"/.test(new TextDecoder().decode(bytes.subarray(0, 100)));
}

export function isBackupFile(file: string): boolean {
  const start = Buffer.alloc(100);
  const descriptor = openSync(file, "r");
  try {
    readSync(descriptor, start);
  } finally {
    closeSync(descriptor);
  }
  return startsLikeBackup(start);
}

/** Not readline, which buffers a thousand lines and may split at U+2028 inside a JSON string. */
async function* readLines(file: string, name: string): AsyncGenerator<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let unfinished = "";
  for await (const chunk of createReadStream(file)) {
    let lines: string[];
    try {
      lines = decoder.decode(chunk, { stream: true }).split("\n");
    } catch {
      throw new ImportError(name, "not UTF-8 text");
    }
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    assertSizeWithinLimit(name, unfinished.length);
    yield* lines;
  }
  yield unfinished;
}
