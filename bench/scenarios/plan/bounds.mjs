// The cases that compare `tasks work` with the lower bound of their graph.
import assert from "node:assert/strict";
import { availableParallelism } from "node:os";
import { summarize } from "../../frame/measure.mjs";
import {
  createChains,
  createIndependentTasks,
  createPlans,
  createRandomGraph,
  getLowerBoundMs,
} from "./graphs.mjs";
import { createProject } from "./project.mjs";
import { timeWork } from "./time-work.mjs";

const against = "lower bound";

/** Returns the time, the bound and the number of checks. The check sleeps, unless `check` is given. */
async function measure({ options }, graph, settings) {
  const { jobs, checkSeconds, check = `sleep ${checkSeconds}`, args = [] } = settings;
  const project = await createProject(graph);
  const logged = `echo "$TASK_IDS" >> "$HOME/checks.log"; ${check}`;
  const checkArgs = checkSeconds === undefined ? [] : ["--check", logged];
  const ours = await timeWork(project, ["-j", jobs, ...checkArgs, ...args], options);
  const checks = project.readLog("checks");
  if (checkSeconds !== undefined) {
    const checked = new Set(checks.flatMap((line) => line.split(" ")));
    const unchecked = graph.filter(({ id }) => !checked.has(String(id)));
    assert.deepEqual(unchecked, [], "A task landed without a check");
  }
  return { ours, baseline: getLowerBoundMs(graph, settings), checkCount: checks.length };
}

/** In a quick run, a case has at most two tasks, and its steps take a hundredth of the time. */
function getScale({ quick }) {
  return { count: (full) => (quick ? 2 : full), seconds: (full) => (quick ? full / 100 : full) };
}

async function measureIndependent(context, { tasks, jobs, args, atMost }) {
  const { count, seconds } = getScale(context);
  const graph = createIndependentTasks(count(tasks), seconds(4));
  const result = await measure(context, graph, { jobs, checkSeconds: seconds(3), args });
  const what = `${graph.length} independent tasks, ${["-j", jobs, ...(args ?? [])].join(" ")}`;
  context.report({ what, ours: result.ours, against, baseline: result.baseline, atMost });
  return { what, ...result };
}

export const runIndependent = (context) =>
  measureIndependent(context, { tasks: 24, jobs: 8, atMost: 1.2 });

export const runManySlots = (context) =>
  measureIndependent(context, { tasks: 96, jobs: 32, atMost: 1.25 });

export async function runBatch(context) {
  const args = ["--check-jobs", 1, "--batch", 8];
  const settings = { tasks: 24, jobs: 8, args, atMost: 1.2 };
  const { what, checkCount } = await measureIndependent(context, settings);
  context.report({ what, ours: checkCount, unit: "checks", atMost: 8 });
}

/** The chain has the highest ids, so a worker that goes in id order starts it last. */
export async function runChain(context) {
  const [leaves, length] = context.quick ? [1, 2] : [12, 6];
  const graph = createChains([...Array(leaves).fill(1), length], getScale(context).seconds(2));
  const { ours, baseline } = await measure(context, graph, { jobs: 3 });
  const what = `${leaves} leaves, then a chain of ${length}, -j 3`;
  context.report({ what, ours, against, baseline, atMost: 1.15 });
}

export async function runRandom(context) {
  const { quick, report, options } = context;
  const { seconds } = getScale(context);
  const { seed = "1" } = options;
  const ratios = [];
  for (const count of quick ? [4] : [40, 100, 200]) {
    const graph = createRandomGraph(count, seed, [seconds(0.5), seconds(3.5)]);
    const { ours, baseline } = await measure(context, graph, { jobs: 8, checkSeconds: seconds(1) });
    report({ what: `a random graph of ${count}, seed ${seed}, -j 8`, ours, against, baseline });
    ratios.push(ours / baseline);
  }
  const { median } = summarize(ratios);
  report({ what: "random graphs, median", ours: median, unit: `× ${against}`, atMost: 1.15 });
}

export async function runPlans(context) {
  const { quick, report, options } = context;
  const { count, seconds } = getScale(context);
  const [plans, size] = [count(10), quick ? 1 : 20];
  const graph = createPlans(plans, size, options.seed ?? "1", [seconds(0.5), seconds(3.5)]);
  const { ours, baseline } = await measure(context, graph, { jobs: 8, checkSeconds: seconds(1) });
  const what = `${plans} plans of ${size} tasks, to ${plans} branches, -j 8`;
  report({ what, ours, against, baseline, atMost: 1.2 });
}

/** The usual bound assumes that checks do not slow each other, so a second one counts the cores. */
export async function runBusyCheck(context) {
  const { count, seconds } = getScale(context);
  const [agentSeconds, checkSeconds] = [seconds(4), seconds(1)];
  const graph = createIndependentTasks(count(16), agentSeconds);
  const loop = `for (let u; (u = process.cpuUsage()).user + u.system < ${checkSeconds * 1e6}; );`;
  const check = `node -e '${loop}'`;
  const { ours, baseline } = await measure(context, graph, { jobs: 8, checkSeconds, check });
  const cores = availableParallelism();
  const coreBoundMs = 1000 * (agentSeconds + (graph.length * checkSeconds) / cores);
  const what = `${graph.length} tasks, a check that uses the processor, -j 8`;
  context.report({ what, ours, against, baseline });
  context.report({
    what,
    ours,
    against: `${against} on ${cores} cores`,
    baseline: Math.max(baseline, coreBoundMs),
  });
}

/** `--prepare` runs before a task's first turn, and again before its check. */
export async function runSlowPrepare(context) {
  const { seconds } = getScale(context);
  const [jobs, setupSeconds, checkSeconds] = [8, seconds(2), seconds(1)];
  const graph = createChains(Array(context.quick ? 1 : 8).fill(2), seconds(2));
  const settings = {
    jobs,
    setupSeconds,
    checkSeconds,
    args: ["--prepare", `sleep ${setupSeconds}`],
  };
  const { ours, baseline } = await measure(context, graph, settings);
  const what = `${graph.length} tasks in chains of 2, a slow --prepare, -j 8`;
  context.report({ what, ours, against: `${against}, prepared once`, baseline });
  context.report({
    what,
    ours,
    against: `${against}, prepared twice`,
    baseline: getLowerBoundMs(graph, { ...settings, checkSeconds: setupSeconds + checkSeconds }),
  });
}
