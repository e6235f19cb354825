// Output is kept in at most two files: `output`, and the one before it, `output.START-NEXT`.
// That name gives the offsets at which both begin, so no index can disagree with the data.
import { closeSync, fstatSync, openSync, readdirSync, statSync } from "node:fs";
import path from "node:path";
import { ignoreMissing } from "./files.js";

export interface Segment {
  descriptor: number;
  start: number;
  end: number;
}

export interface OlderFile {
  file: string;
  start: number;
  next: number;
}

export function getOutputFile(folder: string): string {
  return path.join(folder, "output");
}

export function nameOlderFile(folder: string, start: number, next: number): OlderFile {
  return { file: path.join(folder, `output.${start}-${next}`), start, next };
}

export function findOlderFile(folder: string): OlderFile | undefined {
  return readdirSync(folder)
    .map((name) => name.match(/^output\.(\d+)-(\d+)$/))
    .flatMap((match) => (match ? [nameOlderFile(folder, Number(match[1]), Number(match[2]))] : []))
    .sort((first, second) => second.start - first.start)[0];
}

/**
 * Calls `use` with a consistent view of the segments, oldest first. Retries if the writer rotated
 * the files meanwhile, or if `use` returns undefined.
 */
export function withSegments<Result>(
  folder: string,
  use: (segments: Segment[]) => Result | undefined,
): Result {
  for (;;) {
    const opened: number[] = [];
    try {
      const segments = openSegments(folder, opened);
      const result = segments && use(segments);
      if (result !== undefined) return result;
    } finally {
      for (const descriptor of opened) closeSync(descriptor);
    }
  }
}

function openSegments(folder: string, opened: number[]): Segment[] | undefined {
  const open = (file: string): { descriptor: number; size: number; ino: number } | undefined => {
    const descriptor = ignoreMissing(() => openSync(file, "r"));
    if (descriptor === undefined) return undefined;
    opened.push(descriptor);
    const { size, ino } = fstatSync(descriptor);
    return { descriptor, size, ino };
  };
  const segment = (file: { descriptor: number; size: number }, start: number): Segment => ({
    descriptor: file.descriptor,
    start,
    end: start + file.size,
  });

  const newest = open(getOutputFile(folder));
  if (!newest) return [];
  const name = ignoreMissing(() => findOlderFile(folder));
  if (!name) return [segment(newest, 0)];
  const older = open(name.file);
  const current = statSync(getOutputFile(folder), { throwIfNoEntry: false });
  if (!older || current?.ino !== newest.ino) return undefined;
  // In the middle of a rotation both names are one file.
  if (older.ino === newest.ino) return [segment(older, name.start)];
  if (older.size === 0) return [segment(newest, name.next)];
  return [segment(older, name.start), segment(newest, name.next)];
}
