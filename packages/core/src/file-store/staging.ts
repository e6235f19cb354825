import { closeSync, fdatasync, fdatasyncSync, writeFileSync } from "node:fs";
import path from "node:path";
import { namesIn, openFile, removeFile, writeDurably } from "./disk.js";
import type { Layout } from "./layout.js";

const batchSize = 128;

/**
 * Writes texts to temporary files and makes them durable, so that all that can fail for want of
 * space has happened before a commit. They are named after the writer's lock: whoever takes that
 * lock over removes them, and a writer that wakes up late has nothing left to rename.
 */
export async function stage(
  layout: Layout,
  token: string,
  texts: (() => string)[],
  onProgress: (done: number) => void,
): Promise<string[]> {
  const files: string[] = [];
  for (let start = 0; start < texts.length; start += batchSize) {
    const descriptors: number[] = [];
    try {
      for (const text of texts.slice(start, start + batchSize)) {
        const file = stagedFile(layout, token, files.length + 1);
        files.push(file);
        const descriptor = openFile(file, "w");
        descriptors.push(descriptor);
        writeFileSync(descriptor, text());
      }
      await flush(descriptors);
      onProgress(files.length);
    } finally {
      for (const descriptor of descriptors) closeSync(descriptor);
    }
  }
  return files;
}

async function flush(descriptors: number[]): Promise<void> {
  const [own, ...others] = descriptors;
  // The disk takes several flushes at once. All must end before their descriptors are closed.
  const pending = others.map(
    (descriptor) => new Promise<Error | null>((resolve) => fdatasync(descriptor, resolve)),
  );
  try {
    fdatasyncSync(own as number);
  } finally {
    await Promise.all(pending);
  }
  for (const failure of await Promise.all(pending)) if (failure) throw failure;
}

/** `stage` for a single text, under a name that `stage` never uses. */
export function stageOne(layout: Layout, token: string, text: string): string {
  const file = stagedFile(layout, token, 0);
  writeDurably(file, text);
  return file;
}

function stagedFile(layout: Layout, token: string, number: number): string {
  return `${layout.staging}${path.sep}${token}.${number}`;
}

export function discardStaged(layout: Layout, token: string): void {
  for (const name of namesIn(layout.staging)) {
    if (name.startsWith(`${token}.`)) removeFile(path.join(layout.staging, name));
  }
}
