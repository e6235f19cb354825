import { existsSync } from "node:fs";
import { prepareDataFolder, type TaskList } from "@tasks/core";
import type { Runtime } from "@tasks/runtime";

/** A list's runs. The runtime is loaded on first use, since most sessions never need it. */
export interface Runs {
  /** False while nothing has ever been run on the list. */
  exist(): boolean;
  open(): Promise<Runtime>;
}

/** Delayed so that short sessions never load the runtime. */
const digestDelayMs = 60_000;

export function createRuns({ settings, agent }: TaskList): Runs {
  const dir = settings.runsFolder;
  let runtime: Promise<Runtime> | undefined;
  return {
    exist: () => existsSync(dir),
    open() {
      prepareDataFolder(settings.dir);
      runtime ??= import("@tasks/runtime").then(({ connectRuntime }) =>
        connectRuntime({ dir, starter: agent }),
      );
      return runtime;
    },
  };
}

/** Keeps the digest of completed work up to date for as long as the server runs. */
export function scheduleDigest(list: TaskList): void {
  const begin = async (): Promise<void> => {
    const { dreamWhenIdle } = await import("@tasks/runtime");
    dreamWhenIdle(await createRuns(list).open(), { list });
  };
  // It fails only if the list has been closed meanwhile.
  setTimeout(() => begin().catch(() => {}), digestDelayMs).unref();
}
