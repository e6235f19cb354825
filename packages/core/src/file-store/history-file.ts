import { fdatasyncSync, fstatSync, readSync, statSync, writeFileSync, writeSync } from "node:fs";
import { type HistoryEntry, type Purge, redactEntry } from "../model/history.js";
import type { TaskId } from "../model/ids.js";
import type { HistoryFilter, HistoryPage } from "../store/contract.js";
import { ignoreMissing, withFile } from "./disk.js";

// The history has one JSON object on each line, starting with its task's id. Other processes also
// follow it to learn which tasks to read again, so a line may hold only the id.

const newline = 0x0a;
const lineStart = /\{"taskId":"(\d{1,15})"/y;

/** The lines for a commit: its entries, and a bare one for each other task that it touched. */
export function toHistoryLines(entries: HistoryEntry[], touched: TaskId[]): string[] {
  const bare = new Set(touched);
  const lines: string[] = [];
  for (const entry of entries) {
    bare.delete(entry.taskId);
    lines.push(JSON.stringify(Object.assign({ taskId: entry.taskId }, entry)));
  }
  for (const taskId of bare) lines.push(JSON.stringify({ taskId }));
  return lines;
}

export function appendHistory(file: string, lines: string[]): void {
  if (lines.length === 0) return;
  withFile(file, "a+", (descriptor) => {
    const { size } = fstatSync(descriptor);
    const last = Buffer.of(newline);
    if (size > 0) readSync(descriptor, last, 0, 1, size - 1);
    // A writer that was cut off may have left half a line.
    writeFileSync(descriptor, `${last[0] === newline ? "" : "\n"}${lines.join("\n")}\n`);
  });
}

export function getHistorySize(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.size ?? 0;
}

/** Where a line is in the chunk that was read, and in the file. */
interface Line {
  chunk: Buffer;
  from: number;
  end: number;
  offset: number;
}

type Visit = (id: TaskId, line: Line) => void;

export function getLineText({ chunk, from, end }: Line): string {
  return chunk.toString("utf8", from, end);
}

/** Visits each whole line from `start` on, and returns the offset after the last. */
export function scanHistory(file: string, start: number, visit: Visit): number {
  const scan = (descriptor: number): number => {
    const { size } = fstatSync(descriptor);
    let offset = start;
    for (let length = 1 << 20; offset < size; ) {
      const chunk = Buffer.allocUnsafe(Math.min(length, size - offset));
      const filled = readSync(descriptor, chunk, 0, chunk.length, offset);
      const consumed = visitLines(chunk.subarray(0, filled), offset, visit);
      if (consumed === 0 && filled < length) break;
      if (consumed === 0) length *= 4;
      offset += consumed;
    }
    return offset;
  };
  return ignoreMissing(() => withFile(file, "r", scan)) ?? start;
}

function visitLines(chunk: Buffer, offset: number, visit: Visit): number {
  // A character for each byte, since searching a string is far cheaper than searching a buffer.
  const bytes = chunk.toString("latin1");
  let from = 0;
  for (let end = bytes.indexOf("\n"); end !== -1; end = bytes.indexOf("\n", from)) {
    lineStart.lastIndex = from;
    const id = lineStart.exec(bytes)?.[1];
    if (id) visit(id, { chunk, from, end, offset: offset + from });
    from = end + 1;
  }
  return from;
}

function parseEntry(line: string): HistoryEntry | undefined {
  try {
    return JSON.parse(line);
  } catch {
    // Half a line, from a writer that was cut off.
    return undefined;
  }
}

/** A purge's entry has nothing after its action. Checking the bytes avoids parsing every line. */
function isPurge({ chunk, end }: Line): boolean {
  const ending = '"action":"deleted"}';
  return chunk.toString("latin1", end - ending.length, end) === ending;
}

export function visitHistory(file: string, visit: (entry: HistoryEntry) => void): void {
  scanHistory(file, 0, (_, line) => {
    const entry = parseEntry(getLineText(line));
    if (entry?.action) visit(entry);
  });
}

export function readHistory(
  file: string,
  { taskId, purgesOnly, limit = Infinity }: HistoryFilter,
): HistoryPage {
  let lines: Line[] = [];
  let total = 0;
  scanHistory(file, 0, (id, line) => {
    const isBare = line.end - line.from <= id.length + '{"taskId":""}'.length;
    if (isBare || (taskId !== undefined && id !== taskId)) return;
    if (purgesOnly && !isPurge(line)) return;
    total++;
    lines.push(line);
    if (lines.length > 2 * limit) lines = lines.slice(lines.length - limit);
  });
  const newest = lines.slice(Math.max(0, lines.length - limit));
  const entries = newest.flatMap((line) => parseEntry(getLineText(line)) ?? []);
  return { entries, total: total - (newest.length - entries.length) };
}

/**
 * Overwrites the entries in place, so that appenders need no lock and readers' offsets stay valid.
 */
export function purgeHistory(file: string, purge: Purge): void {
  const ids = new Set([...purge.purges, ...purge.resultPurges]);
  withFile(file, "r+", (descriptor) => {
    scanHistory(file, 0, (id, line) => {
      if (!ids.has(id)) return;
      const entry = parseEntry(getLineText(line));
      const blanked = Buffer.alloc(line.end - line.from, " ");
      if (entry?.action) blanked.write(JSON.stringify(redactEntry(entry, purge)));
      else if (entry) return;
      writeSync(descriptor, blanked, 0, blanked.length, line.offset);
    });
    fdatasyncSync(descriptor);
  });
}

/** Follows the history, to learn which tasks other processes have changed. */
export class HistoryTail {
  readonly #file: string;
  #position?: { inode?: number; offset: number };

  constructor(file: string) {
    this.#file = file;
  }

  /**
   * Adds the ids written since the last call. Returns false if the file was replaced, in which case
   * any task may have changed.
   */
  collect(ids: Set<TaskId>): boolean {
    const { ino: inode, size = 0 } = statSync(this.#file, { throwIfNoEntry: false }) ?? {};
    const last = this.#position;
    if (!last || size < last.offset || (last.inode ?? inode) !== inode) {
      this.#position = { inode, offset: size };
      return !last;
    }
    last.inode = inode;
    if (size > last.offset) last.offset = scanHistory(this.#file, last.offset, (id) => ids.add(id));
    return true;
  }
}
