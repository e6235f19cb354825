// One graph, run by `tasks work` and by three other orchestrators with the same scripted agent.
import { timeOnce } from "../../frame/measure.mjs";
import { createComparisonGraph, getLowerBoundMs } from "./graphs.mjs";
import { setUpRalphTui, setUpRalphy, setUpSandcastle } from "./peers.mjs";
import { createProject } from "./project.mjs";
import { timeWork } from "./time-work.mjs";

const jobs = 4;
const peers = { "ralph-tui": setUpRalphTui, ralphy: setUpRalphy, sandcastle: setUpSandcastle };

export async function runOrchestrators({ quick, report, hasPeers, options }) {
  // ralph-tui runs a very small graph in the checkout itself, and then makes no result branch.
  const graph = createComparisonGraph().slice(0, quick ? 4 : undefined);
  const what = `a graph of ${graph.length}, -j ${jobs}, no check`;
  const ours = await timeWork(await createProject(graph), ["-j", jobs], options);
  report({ what, ours, against: "lower bound", baseline: getLowerBoundMs(graph, { jobs }) });
  if (!hasPeers) return;

  const times = new Map();
  for (const [name, setUp] of Object.entries(peers)) {
    const project = await createProject(graph);
    const { work, branch } = setUp(project, { jobs, peerFolder: options.peers });
    times.set(name, await timeOnce(work));
    project.assertMerged(branch);
  }
  for (const [against, baseline] of times) {
    const atMost = baseline === Math.min(...times.values()) ? 1 / 2.2 : undefined;
    report({ what, ours, against, baseline, atMost });
  }
}
