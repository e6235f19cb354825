import { createRuntime } from "@tasks/runtime";
import { workload } from "../../frame/workload.mjs";

const range = (count, first = 1) => Array.from({ length: count }, (_, at) => first + at);

const tasksWith = (count, fieldsOf) =>
  range(count).map((key) => ({ key, subject: `Task number ${key}`, ...fieldsOf(key) }));

/** Task 1 with the fields `hub`, and `count` more with the fields `spoke`. */
const star = (count, hub, spoke) => tasksWith(count + 1, (key) => (key === 1 ? hub : spoke));

async function fillHistory(list, count) {
  const empty = { description: "", blocks: [], blockedBy: [], subtasks: [], labels: [], notes: [] };
  const tasks = range(10).map((id) => ({
    ...empty,
    id: String(id),
    subject: `Task number ${id}`,
    status: "pending",
    priority: 2,
  }));
  const history = range(count).map((turn) => ({
    taskId: "1",
    at: new Date(Date.UTC(2027, 0) + turn).toISOString(),
    agent: "bench",
    action: "updated",
    changes: { subject: { from: `Name ${turn - 1}`, to: `Name ${turn}` } },
  }));
  await list.load({ highestId: tasks.length, tasks, history });
}

async function fillRuns(list, count) {
  await list.import(tasksWith(10, () => ({})));
  // A type that starts no process leaves the same records, and takes far less time to.
  const instant = {
    letter: "x",
    describe: () => ({ description: "Nothing" }),
    start: async () => ({ ended: Promise.resolve({}) }),
  };
  const dir = list.settings.runsFolder;
  const runtime = createRuntime({ dir, starter: "bench", types: { instant } });
  for (const _ of range(count)) await runtime.run({ type: "instant" });
  await runtime.close();
}

const importing = (tasksOf) => (list, count) => list.import(tasksOf(count));

/**
 * A shape holds `share` × the size of whatever it is about. Its `focus`, task 1 unless given, is the
 * pending task that operations are aimed at.
 */
export const shapes = {
  // A full list would refuse the tasks that the calls create.
  standard: {
    share: 0.99,
    fill: importing(workload),
    focus: (count) => Math.ceil(count * 0.3) + 1,
  },
  chain: {
    share: 1 / 4,
    fill: importing((count) =>
      tasksWith(count, (key) => ({ blockedBy: key > 1 ? [key - 1] : [] })),
    ),
  },
  "blocks-many": { share: 1 / 4, fill: importing((count) => star(count, {}, { blockedBy: [1] })) },
  "blocked-by-many": {
    share: 1 / 4,
    fill: importing((count) => star(count, { blockedBy: range(count, 2) }, {})),
  },
  subtasks: { share: 1 / 4, fill: importing((count) => star(count, {}, { parent: 1 })) },
  nested: {
    share: 1 / 4,
    fill: importing((count) => tasksWith(count, (key) => (key > 1 ? { parent: key - 1 } : {}))),
  },
  descriptions: {
    share: 1 / 20,
    fill: importing((count) =>
      tasksWith(count, (key) => ({ description: `${key}`.padEnd(20_000, " Some more words.") })),
    ),
  },
  history: { share: 1, fill: fillHistory },
  archive: {
    share: 1 / 4,
    fill: importing((count) =>
      tasksWith(count + 10, (key) => (key > 10 ? { status: "completed", archived: true } : {})),
    ),
  },
  runs: { share: 1 / 20, fill: fillRuns },
};
