import type { IncomingMessage, ServerResponse } from "node:http";
import { type NewTask, type Task, TaskError, type TaskList } from "@tasks/core";
import { longestChain } from "@tasks/formats";
import type { Runtime } from "@tasks/runtime";
import type { ListEvents, RunRow, TaskDetail } from "../protocol.js";
import { readFields } from "./bodies.js";
import { cardOf } from "./cards.js";
import { type Source, sendDeltas } from "./deltas.js";
import { EventStream } from "./event-stream.js";
import { sendOutput } from "./run-output.js";

export interface Call {
  list: TaskList;
  runtime: Runtime;
  runs: Source<RunRow>;
  request: IncomingMessage;
  response: ServerResponse;
  query: URLSearchParams;
  /** What stands for `:id` in the path. */
  id: string;
}

const mostHistoryEntries = 200;

/** What a route gives is sent as JSON, unless it has begun a stream. */
export const routes: Record<string, (call: Call) => unknown> = {
  "GET /api/events": sendEvents,
  "GET /api/chain": ({ list }) => idsOf(longestChain(list.live().getSnapshot().tasks)),
  "GET /api/search": async ({ list, query }) =>
    idsOf((await list.list({ search: query.get("text") ?? "" })).tasks),
  "GET /api/tasks/:id": detailOf,
  "POST /api/tasks": async ({ list, request }) => list.create(await readFields<NewTask>(request)),
  "POST /api/tasks/:id/notes": async ({ list, id, request }) =>
    list.note(id, (await readFields<{ text: string }>(request)).text),
  "POST /api/tasks/:id/release": ({ list, id }) => list.release(id),
  "POST /api/tasks/:id/retry": async ({ list, id }) => (await list.update(id, { hold: "" })).task,
  "GET /api/runs/:id/output": ({ runtime, id, response }) =>
    sendOutput(runtime, id, new EventStream(response)),
  "POST /api/runs/:id/stop": async ({ runtime, id }) => (await runtime.stopTask(id)).run,
};

function idsOf(tasks: readonly Task[]): string[] {
  return tasks.map(({ id }) => id);
}

function sendEvents({ list, runs, response }: Call): void {
  const stream = new EventStream<ListEvents>(response);
  const live = list.live();
  const tasks: Source<Task> = {
    subscribe: live.subscribe,
    current: () => {
      const { loaded, tasks: items, warnings } = live.getSnapshot();
      return loaded ? { items, warnings } : undefined;
    },
  };
  void stream.send("about", { list: list.settings.list, agent: list.agent });
  sendDeltas(tasks, cardOf, (delta) => stream.send("tasks", delta), stream.signal);
  sendDeltas(
    runs,
    (row) => row,
    (delta) => stream.send("runs", delta),
    stream.signal,
  );
}

async function detailOf({ list, id }: Call): Promise<TaskDetail> {
  const task = await list.get(id);
  if (!task) throw new TaskError("task_not_found", `There is no task #${id}.`);
  return { task, history: await list.history({ taskId: id, limit: mostHistoryEntries }) };
}
