import { readSync } from "node:fs";
import type { OutputPage, OutputRange } from "../base/runtime.js";
import { requireAtLeast } from "../errors.js";
import { type Segment, withSegments } from "./output-segments.js";

export interface OutputExtent {
  droppedBytes: number;
  outputOffset: number;
}

const maxReadBytes = 64 * 1024 * 1024;
const maxCharacterBytes = 4;

function getExtent(segments: Segment[]): OutputExtent {
  return { droppedBytes: segments[0]?.start ?? 0, outputOffset: segments.at(-1)?.end ?? 0 };
}

export function measureOutput(folder: string): OutputExtent {
  return withSegments(folder, getExtent);
}

export function checkRange({ offset, maxBytes }: OutputRange): void {
  requireAtLeast(offset, 0, "offset");
  requireAtLeast(maxBytes, maxCharacterBytes, "maxBytes");
}

/** Reads whole UTF-8 characters only. `isComplete` means that no more output will come. */
export function readOutput(folder: string, range: OutputRange, isComplete: boolean): OutputPage {
  const maxBytes = Math.floor(Math.min(range.maxBytes ?? 64 * 1024, maxReadBytes));
  return withSegments(folder, (segments) => {
    const { droppedBytes, outputOffset } = getExtent(segments);
    const wanted = Math.floor(range.offset ?? outputOffset - maxBytes);
    const start = Math.min(Math.max(wanted, droppedBytes), outputOffset);
    const end = Math.min(start + maxBytes, outputOffset);
    const bytes = readBytes(segments, start, end);
    if (!bytes) return undefined;
    const first = start === 0 ? 0 : findFirstBoundary(bytes);
    const last = isComplete && end === outputOffset ? bytes.length : findLastBoundary(bytes);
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

function findFirstBoundary(bytes: Buffer): number {
  let index = 0;
  while (index < maxCharacterBytes - 1 && isContinuation(bytes[index])) index++;
  return index;
}

function findLastBoundary(bytes: Buffer): number {
  let lead = bytes.length - 1;
  while (lead > bytes.length - maxCharacterBytes && isContinuation(bytes[lead])) lead--;
  const byte = bytes[lead] ?? 0;
  const length = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 1;
  return lead + length > bytes.length ? lead : bytes.length;
}
