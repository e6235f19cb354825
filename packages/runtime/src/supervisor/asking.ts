import { closeSync, openSync, readFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { causeOf, RunError } from "../errors.js";
import { withoutMarker } from "../processes/marker.js";
import type { TaskState } from "../state.js";
import { oneLine } from "../text.js";
import { settlesWithin } from "../waiting.js";
import { type Answer, dial, makeSupervisorFolder, type Question, receive } from "./socket.js";
import type { SupervisorOptions } from "./supervisor.js";

export interface ConnectOptions extends SupervisorOptions {
  /**
   * A program that calls `runSupervisor` on the same `dir`. Needed only to give it `types`.
   * Default: `supervisor-main.js` beside this file, where a bundled application puts its own build
   * of `@tasks/runtime/supervisor-main`.
   */
  supervisor?: { command: string[]; env?: NodeJS.ProcessEnv };
}

const launchMs = 30_000;
const mostAttempts = 4;

/**
 * Puts a question to the supervisor, launching one if none listens. When one dies before it has
 * answered, the question is put again unless `findEffect` shows that it was acted on.
 */
export async function askSupervisor(
  options: ConnectOptions,
  question: Question,
  findEffect?: () => Promise<TaskState | undefined>,
): Promise<TaskState | undefined> {
  let folder: string;
  try {
    folder = makeSupervisorFolder(options.dir);
  } catch (error) {
    throw new RunError("storage_failed", `Cannot keep runs in ${options.dir}: ${causeOf(error)}`);
  }
  const log = path.join(folder, "log");
  for (let attempt = 0; attempt < mostAttempts; attempt++) {
    const socket = (await dial(folder)) ?? (await launch(options, log).then(() => dial(folder)));
    if (!socket) continue;
    const answer = await receive<Answer>(socket.end(JSON.stringify(question)));
    if (answer?.error) throw new RunError(answer.error.code, answer.error.message);
    if (answer) return answer.run;
    const effect = await findEffect?.();
    if (effect) return effect;
  }
  const reason = oneLine(readFileSync(log, { encoding: "utf8", flag: "a+" }), 1000);
  throw new RunError("supervisor_unavailable", `The supervisor does not start. ${reason}`.trim());
}

/** Resolves when the supervisor listens, or has exited. */
async function launch(options: ConnectOptions, log: string): Promise<void> {
  const { spawn } = process.getBuiltinModule("node:child_process");
  const { command, env } = options.supervisor ?? { command: ownSupervisor(options) };
  const stderr = openSync(log, "w", 0o600);
  // The shell exits at once. With no parent, session or marker of ours, the supervisor is no part
  // of any run that this process is in.
  const shell = spawn("/bin/sh", ["-c", '"$@" &', "sh", ...command], {
    detached: true,
    env: withoutMarker({ ...process.env, ...env }),
    stdio: ["ignore", "pipe", stderr],
  });
  closeSync(stderr);
  const heard = new Promise((resolve) => {
    shell.on("error", resolve).stdout?.on("data", resolve).on("close", resolve);
  });
  await settlesWithin(heard, launchMs);
  shell.stdout?.destroy();
}

function ownSupervisor(options: SupervisorOptions): string[] {
  const { dir, concurrency, autoBackground, retention, flush, idleMs } = options;
  const settings = { dir, concurrency, autoBackground, retention, flush, idleMs };
  const program = fileURLToPath(new URL("./supervisor-main.js", import.meta.url));
  return [process.execPath, program, JSON.stringify(settings)];
}
