import { readSync } from "node:fs";
import { requireAtLeast } from "../errors.js";
import { type Segment, withSegments } from "./output-segments.js";

export interface OutputRange {
  /** In bytes from the first that the run wrote. Default: the tail. */
  offset?: number;
  /** Default 64 KB, at most 64 MB. */
  maxBytes?: number;
}

export interface OutputPage {
  output: string;
  /** Where `output` begins: past the offset asked for if that part was dropped. */
  offset: number;
  nextOffset: number;
  /** How many of the run's oldest bytes are gone. */
  droppedBytes: number;
}

export interface OutputExtent {
  droppedBytes: number;
  outputOffset: number;
}

const largestRead = 64 * 1024 * 1024;
const longestCharacter = 4;

function extentOf(segments: Segment[]): OutputExtent {
  return { droppedBytes: segments[0]?.start ?? 0, outputOffset: segments.at(-1)?.end ?? 0 };
}

export function measureOutput(folder: string): OutputExtent {
  return withSegments(folder, extentOf);
}

export function checkRange({ offset, maxBytes }: OutputRange): void {
  requireAtLeast(offset, 0, "offset");
  requireAtLeast(maxBytes, longestCharacter, "maxBytes");
}

/** Reads whole characters only. `isComplete` says that no byte will follow the last. */
export function readOutput(folder: string, range: OutputRange, isComplete: boolean): OutputPage {
  const maxBytes = Math.floor(Math.min(range.maxBytes ?? 64 * 1024, largestRead));
  return withSegments(folder, (segments) => {
    const { droppedBytes, outputOffset } = extentOf(segments);
    const wanted = Math.floor(range.offset ?? outputOffset - maxBytes);
    const start = Math.min(Math.max(wanted, droppedBytes), outputOffset);
    const end = Math.min(start + maxBytes, outputOffset);
    const bytes = readBytes(segments, start, end);
    if (!bytes) return undefined;
    const first = start === 0 ? 0 : firstBoundary(bytes);
    const last = isComplete && end === outputOffset ? bytes.length : lastBoundary(bytes);
    return {
      output: bytes.toString("utf8", first, last),
      offset: start + first,
      nextOffset: start + last,
      droppedBytes,
    };
  });
}

/** Undefined when a segment was dropped while it was being read. */
function readBytes(segments: Segment[], start: number, end: number): Buffer | undefined {
  const bytes = Buffer.allocUnsafe(end - start);
  for (const segment of segments) {
    const from = Math.max(start, segment.start);
    const length = Math.min(end, segment.end) - from;
    if (length <= 0) continue;
    const count = readSync(segment.descriptor, bytes, from - start, length, from - segment.start);
    if (count < length) return undefined;
  }
  return bytes;
}

function isContinuation(byte: number | undefined): boolean {
  return byte !== undefined && byte >> 6 === 0b10;
}

function firstBoundary(bytes: Buffer): number {
  let index = 0;
  while (index < longestCharacter - 1 && isContinuation(bytes[index])) index++;
  return index;
}

function lastBoundary(bytes: Buffer): number {
  let lead = bytes.length - 1;
  while (lead > bytes.length - longestCharacter && isContinuation(bytes[lead])) lead--;
  const byte = bytes[lead] ?? 0;
  const length = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 1;
  return lead + length > bytes.length ? lead : bytes.length;
}
