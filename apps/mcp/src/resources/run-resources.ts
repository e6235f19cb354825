import { setTimeout as delay } from "node:timers/promises";
import type { Runtime, TaskState } from "@tasks/runtime";
import { taskOutputTool } from "@tasks/tools/runs";
import type { Runs } from "../runs.js";
import type { ResourceSource } from "./source.js";

/** The minimum interval between notifications for a run that prints continuously. */
const throttleMs = 100;
const maxListedRuns = 50;

/** The newest output of each run. */
export function runResources(runs: Runs): ResourceSource {
  async function find(uri: string): Promise<TaskState | undefined> {
    const id = /^tasks:\/\/run\/(\w+)\/output$/.exec(uri)?.[1];
    return id === undefined ? undefined : (await runs.open()).get(id);
  }

  return {
    templates: [
      {
        uriTemplate: "tasks://run/{id}/output",
        name: "run output",
        description: "A background run's status and newest output",
      },
    ],

    async list() {
      if (!runs.exist()) return [];
      const listed = await (await runs.open()).list({ all: true, last: maxListedRuns });
      const newest = listed.slice(-maxListedRuns).reverse();
      return newest.map(({ id, description }) => ({
        uri: `tasks://run/${id}/output`,
        name: `${id} ${description}`,
      }));
    },

    async read(uri) {
      const run = await find(uri);
      if (!run) return undefined;
      const { text, isError } = await taskOutputTool(runs.open).handler({
        task_id: run.id,
        block: false,
      });
      if (isError) throw new Error(text);
      return text;
    },

    async watch(uri, listener) {
      const run = await find(uri);
      if (!run) return undefined;
      const controller = new AbortController();
      // It rejects when aborted, or when the run has been removed.
      reportChanges(await runs.open(), run, listener, controller.signal).catch(() => {});
      return () => controller.abort();
    },
  };
}

async function reportChanges(
  runtime: Runtime,
  first: TaskState,
  listener: () => void,
  signal: AbortSignal,
): Promise<void> {
  for (let run: TaskState | undefined = first; run && run.endTime === undefined; ) {
    await runtime.follow(run.id, { offset: run.outputOffset, maxBytes: 4, signal }).next();
    run = await runtime.get(run.id);
    signal.throwIfAborted();
    listener();
    await delay(throttleMs, undefined, { signal });
  }
}
