import { type GraphTask, scheduleTasks, type TaskEvent } from "./schedule.js";

/** A summary of a task graph. */
export interface GraphShape {
  tasks: number;
  /** How many tasks can start at once: pending, with no owner, hold or unfinished blocker. */
  ready: number;
  /** The most unfinished tasks that must be finished one after another. */
  longestChain: number;
}

/** A linked list of tasks, from last to first. */
interface Chain<Task> {
  task: Task;
  length: number;
  previous?: Chain<Task>;
}

/** Summarises a graph of stored tasks, or of planned ones that are not stored yet. */
export function measureGraph(tasks: readonly GraphTask[]): GraphShape {
  const events = scheduleTasks(tasks);
  const held = new Set<TaskEvent<GraphTask>>();
  for (const event of events) {
    const inheritsHold = event.waitsFor.some((other) => !other.isEnd && held.has(other));
    if (event.task.hold || inheritsHold) held.add(event);
  }
  const heldTasks = new Set([...held].map(({ task }) => task));
  const chains = findChains(events);
  const ready = chains.filter(
    ({ task, length }) =>
      length === 1 && task.status !== "in_progress" && !task.owner && !heldTasks.has(task),
  );
  return {
    tasks: tasks.length,
    ready: ready.length,
    longestChain: pickLongest(chains)?.length ?? 0,
  };
}

/**
 * The most unfinished tasks that must be finished one after another, first to last. Empty if no
 * task waits for another.
 */
export function longestChain<Task extends GraphTask>(tasks: readonly Task[]): Task[] {
  const path: Task[] = [];
  const longest = pickLongest(findChains(scheduleTasks(tasks)));
  for (let chain = longest; chain; chain = chain.previous) path.push(chain.task);
  // With no edges, every task would tie, and marking one of them would mislead.
  return path.length > 1 ? path.reverse() : [];
}

/** For each unfinished task, the longest chain that ends with it. */
function findChains<Task extends GraphTask>(events: TaskEvent<Task>[]): Chain<Task>[] {
  const chainsByEvent = new Map<TaskEvent<Task>, Chain<Task> | undefined>();
  const chains: Chain<Task>[] = [];
  for (const event of events) {
    const { task, isEnd, waitsFor } = event;
    const previous = pickLongest(waitsFor.map((other) => chainsByEvent.get(other)));
    if (!isEnd) chainsByEvent.set(event, previous);
    else if (task.status !== "completed") {
      const chain = { task, previous, length: (previous?.length ?? 0) + 1 };
      chainsByEvent.set(event, chain);
      chains.push(chain);
    }
  }
  return chains;
}

function pickLongest<Task>(chains: (Chain<Task> | undefined)[]): Chain<Task> | undefined {
  return chains.reduce(
    (best, chain) => ((chain?.length ?? 0) > (best?.length ?? 0) ? chain : best),
    undefined,
  );
}
