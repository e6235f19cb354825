import type { TaskList } from "@tasks/core";
import type { LiveRuns } from "@tasks/runtime";
import type { SSEStreamingApi } from "hono/streaming";
import type { Delta, ServerEvents } from "../protocol.js";
import { toCard } from "./cards.js";
import { toRunRow } from "./run-rows.js";
import { readWorkerRows } from "./worker-rows.js";

const heartbeatMs = 1000;

type Subscribe = (listener: () => void) => () => void;

/** Sends a page the tasks and the runs, and then what changes, until the page disconnects. */
export async function streamEvents(
  stream: SSEStreamingApi,
  list: TaskList,
  liveRuns: LiveRuns,
): Promise<void> {
  async function send<Name extends keyof ServerEvents>(
    event: Name,
    value: ServerEvents[Name] | undefined,
  ): Promise<void> {
    if (value !== undefined) await stream.writeSSE({ event, data: JSON.stringify(value) });
  }

  const live = list.live();
  const diffTasks = createDiffer(toCard);
  const diffRuns = createDiffer(toRunRow);
  await send("about", { list: list.settings.list, agent: list.agent });
  await Promise.all([
    // First, because a stopped worker decides which column a phone opens on.
    repeatOnChange(stream, subscribeToInterval(heartbeatMs), () =>
      send("heartbeat", { workers: readWorkerRows(list) }),
    ),
    repeatOnChange(stream, live.subscribe, async () => {
      const { loaded, tasks, warnings } = live.getSnapshot();
      if (loaded) await send("tasks", diffTasks({ items: tasks, warnings }));
    }),
    repeatOnChange(stream, liveRuns.subscribe, async () => {
      const { loaded, runs, warnings } = liveRuns.getSnapshot();
      if (!loaded && warnings.length === 0) return;
      await send("runs", diffRuns({ items: runs, warnings }));
    }),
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
