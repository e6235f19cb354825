import type { TaskList } from "@tasks/core";
import type { Runtime } from "@tasks/runtime";
import type { SSEStreamingApi } from "hono/streaming";
import type { Delta, RunRow, ServerEvents } from "../protocol.js";
import { toCard } from "./cards.js";
import type { RunReader } from "./run-rows.js";
import { readWorkerRows } from "./worker-rows.js";

const heartbeatMs = 1000;

type Subscribe = (listener: () => void) => () => void;

interface EventSources {
  list: TaskList;
  runtime: Runtime;
  readRuns: RunReader;
}

/** Sends a page the tasks and the runs, and then what changes, until the page disconnects. */
export async function streamEvents(
  stream: SSEStreamingApi,
  { list, runtime, readRuns }: EventSources,
): Promise<void> {
  async function send<Name extends keyof ServerEvents>(
    event: Name,
    value: ServerEvents[Name] | undefined,
  ): Promise<void> {
    if (value !== undefined) await stream.writeSSE({ event, data: JSON.stringify(value) });
  }

  const live = list.live();
  const diffTasks = createDiffer(toCard);
  const diffRuns = createDiffer((row: RunRow) => row);
  await send("about", { list: list.settings.list, agent: list.agent });
  await Promise.all([
    repeatOnChange(stream, live.subscribe, async () => {
      const { loaded, tasks, warnings } = live.getSnapshot();
      if (loaded) await send("tasks", diffTasks({ items: tasks, warnings }));
    }),
    repeatOnChange(
      stream,
      (listener) => runtime.watch(listener),
      async () => send("runs", diffRuns(await readRuns())),
    ),
    repeatOnChange(stream, subscribeToInterval(heartbeatMs), () =>
      send("heartbeat", { workers: readWorkerRows(list) }),
    ),
  ]);
}

function subscribeToInterval(intervalMs: number): Subscribe {
  return (listener) => {
    const timer = setInterval(listener, intervalMs);
    return () => clearInterval(timer);
  };
}

/**
 * Calls `send` now and after each change, until the stream ends. Changes that arrive during a
 * call cause one more call, so messages never pile up for a slow page.
 */
async function repeatOnChange(
  stream: SSEStreamingApi,
  subscribe: Subscribe,
  send: () => Promise<void>,
): Promise<void> {
  let wake = (): void => {};
  const unsubscribe = subscribe(() => wake());
  stream.onAbort(() => wake());
  try {
    while (!stream.aborted && !stream.closed) {
      const changed = new Promise<void>((resolve) => {
        wake = resolve;
      });
      await send();
      await changed;
    }
  } finally {
    unsubscribe();
  }
}

/** Returns a function that compares items with those of its last call, by object identity. */
function createDiffer<Item extends { id: string }, Row>(
  toRow: (item: Item) => Row,
): (current: { items: readonly Item[]; warnings: string[] }) => Delta<Row> | undefined {
  let last: { byId: Map<string, Item>; warnings: string[] } | undefined;
  return ({ items, warnings }) => {
    const before = last;
    const byId = new Map(items.map((item) => [item.id, item]));
    last = { byId, warnings };
    const changed = items.filter((item) => before?.byId.get(item.id) !== item).map(toRow);
    const removed = [...(before?.byId.keys() ?? [])].filter((id) => !byId.has(id));
    const isUnchanged =
      changed.length + removed.length === 0 && before?.warnings.join() === warnings.join();
    return isUnchanged ? undefined : { isSnapshot: !before, changed, removed, warnings };
  };
}
