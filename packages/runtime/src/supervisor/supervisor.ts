import { once } from "node:events";
import { existsSync, rmSync } from "node:fs";
import type { Server, Socket } from "node:net";
import { causeOf, RunError, systemCodeOf } from "../errors.js";
import type { RuntimeOptions } from "../registry/options.js";
import { createRuntime, type Runtime } from "../registry/runtime.js";
import { goOnDuty } from "./on-duty.js";
import {
  type Answer,
  dial,
  makeSupervisorFolder,
  type Question,
  receive,
  socketName,
} from "./socket.js";

export interface SupervisorOptions extends RuntimeOptions {
  /** It leaves after this long with nothing to do. Default: 5 s. */
  idleMs?: number;
}

/**
 * Makes this process the host of runs that others ask for, and exits it when it is idle.
 * Two on one folder do no harm, since each run has one host, so no lock elects one.
 */
export async function runSupervisor(options: SupervisorOptions): Promise<never> {
  const runtime = createRuntime(options);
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
  const goOffDuty = goOnDuty(runtime.dir);
  process.stdout.on("error", () => {}).write("listening\n");
  runtime.recover();

  const { idleMs = 5000 } = options;
  const reason = await new Promise<"idle" | "signal">((resolve) => {
    for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"])
      process.on(signal, () => resolve("signal"));
    setInterval(
      () => {
        if (callers > 0 || runtime.hostedRuns().length > 0) lastBusy = performance.now();
        // With the folder gone, nobody could ever find its runs again to stop them.
        if (performance.now() - lastBusy >= idleMs || !existsSync(folder)) resolve("idle");
      },
      Math.min(idleMs, 500),
    );
  });
  server.close();
  // After a signal, the runs that the next supervisor can take up are left to it.
  await runtime.close({ keepResumable: reason === "signal" });
  if (runtime.hostedRuns().length === 0) goOffDuty();
  process.exit(0);
}

/** False when another supervisor has the socket. */
async function listen(server: Server, folder: string): Promise<boolean> {
  for (;;) {
    try {
      await once(server.listen(`./${socketName()}`), "listening");
      return true;
    } catch (error) {
      if (systemCodeOf(error) !== "EADDRINUSE") throw error;
      const other = await dial(folder);
      if (other) return false;
      rmSync(socketName(), { force: true });
    }
  }
}

async function serve(runtime: Runtime, socket: Socket): Promise<void> {
  const question = await receive<Question>(socket);
  const answer = question && (await answerTo(runtime, question));
  // No answer makes the caller ask the next supervisor.
  if (!answer || answer.error?.code === "closed") socket.destroy();
  else socket.end(JSON.stringify(answer));
}

async function answerTo(runtime: Runtime, { spec }: Question): Promise<Answer> {
  try {
    if (!spec) {
      runtime.recover();
      return {};
    }
    return { run: await runtime.start(spec) };
  } catch (error) {
    const code = error instanceof RunError ? error.code : "supervisor_unavailable";
    return { error: { code, message: causeOf(error) } };
  }
}
