import { constants, fdatasyncSync, ftruncateSync, writeSync } from "node:fs";
import { namesIn, readText, withFile } from "./disk.js";
import { scanHistory } from "./history-file.js";
import { idsOfFiles, type Layout } from "./layout.js";

function readMark(layout: Layout): number | undefined {
  const digits = /^\s*(\d{1,15})\s*$/.exec(readText(layout.highWaterMark) ?? "")?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** The highest id that has left the working list. With no mark, the archive and history tell. */
export function highWaterMark(layout: Layout): number {
  const mark = readMark(layout);
  if (mark !== undefined) return mark;
  let highest = 0;
  const note = (id: string): void => {
    highest = Math.max(highest, Number(id));
  };
  idsOfFiles(namesIn(layout.archive)).forEach(note);
  scanHistory(layout.history, 0, note);
  return highest;
}

/** Call it under the list's lock. It must be `durable` before a task's own file stops telling. */
export function raiseHighWaterMark(layout: Layout, id: number, durable: boolean): void {
  const digits = String(Math.max(id, highWaterMark(layout)));
  // In place, as a number only grows and one short write is never torn.
  withFile(layout.highWaterMark, constants.O_WRONLY | constants.O_CREAT, (descriptor) => {
    writeSync(descriptor, digits, 0);
    ftruncateSync(descriptor, digits.length);
    if (durable) fdatasyncSync(descriptor);
  });
}
