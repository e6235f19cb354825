import {
  closeSync,
  fstatSync,
  linkSync,
  openSync,
  readSync,
  renameSync,
  statSync,
  truncateSync,
  unlinkSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { findOlderFile, getOutputFile, nameOlderFile, type OlderFile } from "./output-segments.js";

/** Smaller segments fill too fast for it to be worth starting a copier process for each. */
const largeSegmentBytes = 15 * 1024 * 1024;

/** Appends to a run's output, and drops the oldest half whenever the cap is near. */
export class OutputWriter {
  readonly #folder: string;
  readonly #file: string;
  readonly #segmentBytes: number;
  /** A new file repeats this much of the previous one, so that its tail is never nearly empty. */
  readonly #overlapBytes: number;
  #descriptor: number;
  #size: number;
  #older: OlderFile | undefined;

  constructor(folder: string, maxBytes: number) {
    const roomForRecords = Math.min(64 * 1024, maxBytes / 8);
    this.#folder = folder;
    this.#file = getOutputFile(folder);
    this.#segmentBytes = Math.floor((maxBytes - roomForRecords) / 2);
    this.#overlapBytes = Math.floor(Math.min(32 * 1024, maxBytes / 16));
    this.#descriptor = openSync(this.#file, "a+", 0o600);
    const { size, ino } = fstatSync(this.#descriptor);
    this.#size = size;
    this.#older = findOlderFile(folder);
    const wasInterrupted = this.#older && statSync(this.#older.file).ino === ino;
    if (wasInterrupted) this.#beginSegment();
  }

  write(bytes: Uint8Array): void {
    let written = 0;
    while (written < bytes.length) {
      if (this.#size >= this.#segmentBytes) this.#rotate();
      const length = Math.min(bytes.length - written, this.#segmentBytes - this.#size);
      const count = writeSync(this.#descriptor, bytes, written, length);
      written += count;
      this.#size += count;
    }
  }

  /** How many bytes another process may append. A large file that is nearly full is rotated first. */
  makeRoom(): number {
    const isLarge = this.#segmentBytes >= largeSegmentBytes;
    if (!isLarge && this.#older) return 0;
    if (isLarge && this.#size > this.#segmentBytes * (7 / 8)) this.#rotate();
    return this.#segmentBytes - this.#size;
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  /** After each step the files can be read, and take no more than the cap. */
  #rotate(): void {
    const dropped = this.#older;
    const start = dropped?.next ?? 0;
    this.#older = nameOlderFile(this.#folder, start, start + this.#size - this.#overlapBytes);
    if (dropped) truncateSync(dropped.file);
    linkSync(this.#file, this.#older.file);
    if (dropped) unlinkSync(dropped.file);
    this.#beginSegment();
  }

  #beginSegment(): void {
    const overlap = Buffer.allocUnsafe(this.#overlapBytes);
    readSync(this.#descriptor, overlap, 0, overlap.length, this.#size - overlap.length);
    const next = `${this.#file}.next`;
    writeFileSync(next, overlap, { mode: 0o600 });
    renameSync(next, this.#file);
    const full = this.#descriptor;
    this.#descriptor = openSync(this.#file, "a+");
    this.#size = overlap.length;
    closeSync(full);
  }
}
