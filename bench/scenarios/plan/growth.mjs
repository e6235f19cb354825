// How the worker's costs grow with the size of the list, and with the number of tasks it has done.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, statSync } from "node:fs";
import path from "node:path";
import { homeWith, workload } from "../../frame/workload.mjs";
import { createRandomGraph } from "./graphs.mjs";
import { createProject } from "./project.mjs";

/** Runs the first tasks of a list one at a time, without git, so that little but the choice is left. */
async function timeFirstTasks(size, count) {
  const plan = workload(size, { completed: 0 });
  const { home, tasks } = await homeWith(plan);
  const folder = path.join(home, "started");
  mkdirSync(folder);
  const startedAt = Date.now();
  let output;
  try {
    output = tasks("work", "--json", "--max-tasks", count, "--run", ': > "started/$TASK_ID"');
  } catch (error) {
    // The worker exits with an error code when it stops at a limit.
    output = error.stdout;
    if (!output) throw error;
  }
  const { completed } = JSON.parse(output);
  assert.equal(completed.length, count);
  assert.equal(readdirSync(folder).length, count);
  for (const [index, id] of completed.entries()) {
    const earlier = completed.slice(0, index);
    assert.ok(plan[id - 1].blockedBy.every((blocker) => earlier.includes(String(blocker))));
  }
  const [first, last] = [0, -1].map((at) => statSync(path.join(folder, completed.at(at))).mtimeMs);
  return { startUp: first - startedAt, next: (last - first) / (count - 1) };
}

export async function runNextTask({ quick, report }) {
  const [smallSize, largeSize, count] = quick ? [10, 100, 5] : [1000, 100_000, 200];
  const small = await timeFirstTasks(smallSize, count);
  const large = await timeFirstTasks(largeSize, count);
  const [against, size] = [smallSize, largeSize].map((n) => `${n.toLocaleString("en")} tasks`);
  report({
    what: `from one task to the next, ${size}`,
    ours: large.next,
    against,
    baseline: small.next,
  });
  report({
    what: `to the first task, ${size}`,
    ours: large.startUp,
    against,
    baseline: small.startUp,
  });
}

/** Compares the worker's memory, after a garbage collection, early and late in one run. */
export async function runMemory({ quick, report }) {
  const count = quick ? 4 : 1000;
  const project = await createProject(createRandomGraph(count, 1, [0, 0]));
  // With workspaces, this many tasks would take minutes.
  const { completed } = project.work(["-j", 4], {
    worktree: false,
    agent: ': > "$HOME/start-$TASK_ID"; scripted-agent "$TASK_ID"',
    nodeArgs: ["--expose-gc", ...project.probeArgs],
  });
  assert.equal(completed.length, count);
  assert.deepEqual(project.readLog("errors"), []);

  const { memory } = project.readProbe();
  const started = project.readLog("started");
  const getSampleAt = (number) => {
    const { mtimeMs } = statSync(path.join(project.home, `start-${started[number - 1]}`));
    return memory.findLast(({ at }) => at <= mtimeMs);
  };
  const earlyCount = Math.ceil(count / 5);
  const [early, late] = [getSampleAt(earlyCount), getSampleAt(count)];
  for (const [field, name] of Object.entries({ live: "live heap", rss: "resident memory" })) {
    report({
      what: `the worker's ${name} at task ${count.toLocaleString("en")}`,
      ours: late[field] / 2 ** 20,
      unit: "MB",
      against: `at task ${earlyCount}`,
      baseline: early[field] / 2 ** 20,
    });
  }
}
