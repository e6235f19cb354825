import { closeSync, openSync, readFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { describeError, oneLine, settlesWithin } from "@tasks/process/child";
import type { TaskState } from "../base/state.js";
import { RunError } from "../errors.js";
import { withoutMarker } from "../processes/marker.js";
import type { ConnectOptions, SupervisorOptions } from "./options.js";
import {
  makeSupervisorFolder,
  receive,
  type SupervisorRequest,
  type SupervisorResponse,
  tryConnect,
} from "./socket.js";

const launchTimeoutMs = 30_000;
const maxAttempts = 4;

/**
 * Sends a request to the supervisor, launching one if none is listening. If it dies before it
 * responds, the request is retried unless `findEffect` shows that it was carried out.
 */
export async function callSupervisor(
  options: ConnectOptions,
  request: SupervisorRequest,
  findEffect?: () => Promise<TaskState | undefined>,
): Promise<TaskState | undefined> {
  let folder: string;
  try {
    folder = makeSupervisorFolder(options.dir);
  } catch (error) {
    throw new RunError(
      "storage_failed",
      `Cannot keep runs in ${options.dir}: ${describeError(error)}`,
    );
  }
  const log = path.join(folder, "log");
  for (let attempt = 0; attempt < maxAttempts; attempt++) {
    const socket =
      (await tryConnect(folder)) ?? (await launch(options, log).then(() => tryConnect(folder)));
    if (!socket) continue;
    const response = await receive<SupervisorResponse>(socket.end(JSON.stringify(request)));
    if (response?.error) throw new RunError(response.error.code, response.error.message);
    if (response) return response.run;
    const effect = await findEffect?.();
    if (effect) return effect;
  }
  const reason = oneLine(readFileSync(log, { encoding: "utf8", flag: "a+" }), 1000);
  throw new RunError("supervisor_unavailable", `The supervisor does not start. ${reason}`.trim());
}

/** Resolves when the supervisor listens, or has exited. */
async function launch(options: ConnectOptions, log: string): Promise<void> {
  const { spawn } = process.getBuiltinModule("node:child_process");
  const { command, env } = options.supervisor ?? { command: getDefaultCommand(options) };
  const stderr = openSync(log, "w", 0o600);
  // The shell exits immediately. That leaves the supervisor with no parent, session or marker of
  // ours, so stopping a run that this process belongs to does not kill it.
  const shell = spawn("/bin/sh", ["-c", '"$@" &', "sh", ...command], {
    detached: true,
    env: withoutMarker({ ...process.env, ...env }),
    stdio: ["ignore", "pipe", stderr],
  });
  closeSync(stderr);
  const started = new Promise((resolve) => {
    shell.on("error", resolve).stdout?.on("data", resolve).on("close", resolve);
  });
  await settlesWithin(started, launchTimeoutMs);
  shell.stdout?.destroy();
}

function getDefaultCommand(options: SupervisorOptions): string[] {
  const { dir, concurrency, autoBackground, retention, flush, idleMs } = options;
  const settings = { dir, concurrency, autoBackground, retention, flush, idleMs };
  const program = fileURLToPath(new URL("./supervisor-main.js", import.meta.url));
  return [process.execPath, program, JSON.stringify(settings)];
}
