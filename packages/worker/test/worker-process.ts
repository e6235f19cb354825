import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import type { WorkSummary } from "../src/index.js";

export const isExhaustive = Boolean(process.env.EXHAUSTIVE);

export const fixture = (name: string) =>
  fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));

/** Runs a worker in a process of its own. There is no summary if it was killed, or could not start. */
export function runWorker(options: object, env: Record<string, string>) {
  return new Promise<{ summary?: WorkSummary; wasKilled: boolean; stderr: string }>((resolve) => {
    const args = [fixture("worker.mjs"), JSON.stringify(options)];
    execFile(process.execPath, args, { env: { ...process.env, ...env } }, (error, stdout, stderr) =>
      resolve({
        summary: stdout ? JSON.parse(stdout) : undefined,
        wasKilled: error?.signal === "SIGKILL",
        stderr,
      }),
    );
  });
}
