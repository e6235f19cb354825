import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { livenessOf, pidOf } from "@tasks/process";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, onTestFinished } from "vitest";
import { createRuntime, type Runtime, type RuntimeOptions } from "../src/index.js";

export function fixture(name: string) {
  return fileURLToPath(new URL(`./fixtures/${name}`, import.meta.url));
}

/** A runtime on a scratch folder. Whatever runs there when the test ends is stopped. */
export function scratchRuntime(options: Partial<RuntimeOptions> = {}) {
  const runtime = createRuntime({
    ...options,
    dir: options.dir ?? path.join(scratchFolder(), "runs"),
  });
  onTestFinished(async () => {
    await runtime.close();
    await Promise.allSettled((await runtime.list()).map((run) => runtime.stopTask(run.id)));
  });
  return runtime;
}

export function shell(command: string | string[], more = {}) {
  return { type: "local_bash" as const, command, ...more };
}

/** A `sleep` that can be told from every other on the machine, by a way the runtime does not use. */
export function uniqueSleep() {
  const seconds = `90.${randomInt(1e9)}`;
  const pids = () =>
    readdirSync("/proc")
      .filter((pid) => {
        try {
          return readFileSync(`/proc/${pid}/cmdline`, "utf8") === `sleep\0${seconds}\0`;
        } catch {
          return false;
        }
      })
      .map(Number);
  onTestFinished(() => {
    for (const pid of pids()) process.kill(pid, "SIGKILL");
  });
  return { sleep: `sleep ${seconds}`, count: () => pids().length };
}

export async function untilOutput(runtime: Runtime, id: string, text: string) {
  await expect.poll(async () => (await runtime.read(id)).output).toContain(text);
}

export async function kill(processId: string, signal: NodeJS.Signals = "SIGKILL") {
  process.kill(pidOf(processId), signal);
  await expect.poll(() => livenessOf(processId)).toBe("dead");
}

/** Starts a run in another process, which hosts it. */
export async function startElsewhere(dir: string, spec: object) {
  const host = spawn(process.execPath, [fixture("host.mjs"), dir, JSON.stringify(spec)], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void host.kill("SIGKILL"));
  const [line] = await once(createInterface(host.stdout), "line");
  return JSON.parse(line);
}
