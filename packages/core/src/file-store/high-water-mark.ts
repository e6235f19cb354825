import { constants, fdatasyncSync, ftruncateSync, writeSync } from "node:fs";
import { listFolder, readText, withFile } from "./disk.js";
import { scanHistory } from "./history-file.js";
import { type Layout, parseTaskFileNames } from "./layout.js";

function readMark(layout: Layout): number | undefined {
  const digits = /^\s*(\d{1,15})\s*$/.exec(readText(layout.highWaterMark) ?? "")?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/**
 * The highest id that has left the working list. With no mark file, it is found from the archive
 * and the history.
 */
export function readHighWaterMark(layout: Layout): number {
  const mark = readMark(layout);
  if (mark !== undefined) return mark;
  let highest = 0;
  const note = (id: string): void => {
    highest = Math.max(highest, Number(id));
  };
  parseTaskFileNames(listFolder(layout.archive)).forEach(note);
  scanHistory(layout.history, 0, note);
  return highest;
}

/**
 * Call it under the list lock. Pass `durable` before deleting or archiving a task file, or its id
 * could be reused after a crash.
 */
export function raiseHighWaterMark(layout: Layout, id: number, durable: boolean): void {
  const digits = String(Math.max(id, readHighWaterMark(layout)));
  // Written in place. That is safe because the number only grows, and one short write is never
  // torn.
  withFile(layout.highWaterMark, constants.O_WRONLY | constants.O_CREAT, (descriptor) => {
    writeSync(descriptor, digits, 0);
    ftruncateSync(descriptor, digits.length);
    if (durable) fdatasyncSync(descriptor);
  });
}
