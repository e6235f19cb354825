import { closeSync, fdatasync, fdatasyncSync, writeFileSync } from "node:fs";
import path from "node:path";
import { listFolder, openFile, removeFile, writeDurably } from "./disk.js";
import type { Layout } from "./layout.js";

const batchSize = 128;

/**
 * Writes temporary files and flushes them, so that a full disk fails before the commit. Their names
 * start with the writer's lock token. Whoever breaks that lock removes them, so a stalled writer
 * that resumes has nothing left to rename.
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
  // The flushes run in parallel. All must finish before their descriptors are closed.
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
  for (const name of listFolder(layout.staging)) {
    if (name.startsWith(`${token}.`)) removeFile(path.join(layout.staging, name));
  }
}
