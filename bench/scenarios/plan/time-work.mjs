import assert from "node:assert/strict";
import { timeOnce } from "../../frame/measure.mjs";
import { figure, printTable } from "../../frame/report.mjs";

/** Times `tasks work` on a project, from its start to its exit, and verifies the result. */
export async function timeWork(project, args, { agent, profile } = {}) {
  let summary;
  const nodeArgs = profile ? project.probeArgs : [];
  const milliseconds = await timeOnce(() => (summary = project.work(args, { agent, nodeArgs })));
  const { graph, plans } = project;
  assert.equal(summary.completed.length, graph.length + plans.length);
  if (plans.length === 0) project.assertMerged();
  for (const [index, name] of plans.entries()) {
    const { branch } = summary.plans.find(({ id }) => Number(id) === graph.length + index + 1);
    const tasks = graph.filter(({ plan }) => plan === name);
    project.assertMerged(branch, tasks);
  }
  if (profile) printProfile(project, args, summary, milliseconds);
  return milliseconds;
}

/** Prints the worker's own account of its time, its processor time, and the programs that it ran. */
function printProfile({ graph, readProbe }, args, summary, milliseconds) {
  const { commands, cpuMs } = readProbe();
  const perTask = (value) => figure(value / graph.length);
  const phases = Object.entries(summary.time).map(([name, time]) => `${name} ${perTask(time)}`);
  console.log(`${graph.length} tasks with ${args.join(" ")}: ${figure(milliseconds)} ms`);
  console.log(`Start-up and exit: ${figure(milliseconds - summary.durationMs)} ms`);
  console.log(`Per task: ${phases.join(", ")}, the worker's processor time ${perTask(cpuMs)} ms\n`);

  const totals = new Map([["all", { count: 0, time: 0 }]]);
  for (const { name, start, end } of commands) {
    for (const key of ["all", name]) {
      const { count = 0, time = 0 } = totals.get(key) ?? {};
      totals.set(key, { count: count + 1, time: time + end - start });
    }
  }
  const rows = [...totals]
    .sort(([, a], [, b]) => b.time - a.time)
    .map(([name, { count, time }]) => [name, perTask(count), perTask(time)]);
  printTable([["Command", "Runs per task", "Elapsed ms per task"], ...rows]);
  console.log();
}
