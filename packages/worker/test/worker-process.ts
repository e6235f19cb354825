import { fork } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import type { WorkEvent, WorkSummary } from "../src/index.js";

export const isExhaustive = Boolean(process.env.EXHAUSTIVE);

export const fixture = (name: string) =>
  fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));

/** Runs a worker in a process of its own. There is no summary if it was killed, or could not start. */
export async function runWorker(
  options: object,
  env: Record<string, string>,
  onEvent?: (event: WorkEvent) => void,
) {
  const child = fork(fixture("worker.mjs"), [JSON.stringify(options)], {
    env: { ...process.env, ...env },
    execArgv: [],
    silent: true,
  });
  child.on("message", (event) => onEvent?.(event as WorkEvent));
  const [stdout, stderr, [, signal]] = await Promise.all([
    text(child.stdout as Readable),
    text(child.stderr as Readable),
    once(child, "close"),
  ]);
  const summary: WorkSummary | undefined = stdout ? JSON.parse(stdout) : undefined;
  return { summary, wasKilled: signal === "SIGKILL", stderr };
}
