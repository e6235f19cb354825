import { once } from "node:events";
import { existsSync, rmSync } from "node:fs";
import type { Server, Socket } from "node:net";
import { describeError, getErrorCode } from "@tasks/process/child";
import type { Runtime } from "../base/runtime.js";
import { RunError } from "../errors.js";
import { Registry } from "../registry/registry.js";
import type { SupervisorOptions } from "./options.js";
import { writePidFile } from "./pid-file.js";
import {
  getSocketName,
  makeSupervisorFolder,
  receive,
  type SupervisorRequest,
  type SupervisorResponse,
  tryConnect,
} from "./socket.js";

/**
 * Hosts the runs that other processes request, and exits the process when it is idle. No lock is
 * needed: each run has one host, so two supervisors on one folder do no harm.
 */
export async function runSupervisor(options: SupervisorOptions): Promise<never> {
  const runtime = new Registry(options);
  const folder = makeSupervisorFolder(runtime.dir);
  // A relative name fits in a socket address however deep the folder is.
  process.chdir(folder);
  process.title = "tasks supervisor";

  let lastBusy = performance.now();
  let callers = 0;
  const { createServer } = process.getBuiltinModule("node:net");
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    callers++;
    void serve(runtime, socket).finally(() => {
      callers--;
      lastBusy = performance.now();
    });
  });
  if (!(await listen(server, folder))) process.exit(0);
  const removePidFile = writePidFile(runtime.dir);
  process.stdout.on("error", () => {}).write("listening\n");
  runtime.recover();

  const { idleMs = 5000 } = options;
  const reason = await new Promise<"idle" | "signal">((resolve) => {
    for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"])
      process.on(signal, () => resolve("signal"));
    setInterval(
      () => {
        if (callers > 0 || runtime.listHostedRuns().length > 0) lastBusy = performance.now();
        // With the folder gone, nobody could ever find its runs again to stop them.
        if (performance.now() - lastBusy >= idleMs || !existsSync(folder)) resolve("idle");
      },
      Math.min(idleMs, 500),
    );
  });
  server.close();
  // After a signal, leave the resumable runs for the next supervisor.
  await runtime.close({ keepResumable: reason === "signal" });
  if (runtime.listHostedRuns().length === 0) removePidFile();
  process.exit(0);
}

/** False when another supervisor has the socket. */
async function listen(server: Server, folder: string): Promise<boolean> {
  for (;;) {
    try {
      await once(server.listen(`./${getSocketName()}`), "listening");
      return true;
    } catch (error) {
      if (getErrorCode(error) !== "EADDRINUSE") throw error;
      const other = await tryConnect(folder);
      if (other) return false;
      rmSync(getSocketName(), { force: true });
    }
  }
}

async function serve(runtime: Runtime, socket: Socket): Promise<void> {
  const request = await receive<SupervisorRequest>(socket);
  const response = request && (await handleRequest(runtime, request));
  // Without a response, the caller retries with the next supervisor.
  if (!response || response.error?.code === "closed") socket.destroy();
  else socket.end(JSON.stringify(response));
}

async function handleRequest(
  runtime: Runtime,
  { spec }: SupervisorRequest,
): Promise<SupervisorResponse> {
  try {
    if (!spec) {
      runtime.recover();
      return {};
    }
    return { run: await runtime.start(spec) };
  } catch (error) {
    const code = error instanceof RunError ? error.code : "supervisor_unavailable";
    return { error: { code, message: describeError(error) } };
  }
}
