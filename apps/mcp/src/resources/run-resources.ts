import { setTimeout as delay } from "node:timers/promises";
import type { Runtime, TaskState } from "@tasks/runtime";
import { taskOutputTool } from "@tasks/tools/runs";
import type { Runs } from "../runs.js";
import type { ResourceSource } from "./source.js";

/** A run that prints without pause is reported no more often than this. */
const quietMs = 100;
const listedRuns = 50;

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
      const listed = await (await runs.open()).list({ all: true, last: listedRuns });
      const newest = listed.slice(-listedRuns).reverse();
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
      // It ends by the abort, or because the run has been cleaned away.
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
    await delay(quietMs, undefined, { signal });
  }
}
