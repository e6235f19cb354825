// One graph, run by `tasks work` and by three other orchestrators with the same scripted agent.
import path from "node:path";
import { fileURLToPath } from "node:url";
import { timeOnce } from "../../frame/measure.mjs";
import { createComparisonGraph, getLowerBoundMs, groupByDepth } from "./graphs.mjs";
import { createProject, getDescription, getSubject, resultBranch } from "./project.mjs";
import { timeWork } from "./time-work.mjs";

const jobs = 4;

// Each peer sets up a project, and returns the work to time and the branch that gets the result.
const peers = {
  "ralph-tui"({ graph, write, run, git }) {
    const userStories = graph.map((task) => ({
      id: `US-${task.id}`,
      title: getSubject(task),
      description: getDescription(task),
      acceptanceCriteria: [],
      priority: 1,
      passes: false,
      dependsOn: task.blockedBy.map((id) => `US-${id}`),
    }));
    write("prd.json", JSON.stringify({ name: "bench", userStories }));
    // Without a version it upgrades the file, which takes time and leaves the checkout dirty.
    write(".ralph-tui/config.toml", 'configVersion = "2.1"\nautoCommit = true\n');
    git("add", "--all");
    git("commit", "--quiet", "--message", "Add the plan");
    const args =
      `run --prd prd.json --agent codex --parallel ${jobs} --target-branch ${resultBranch} ` +
      "--headless --no-setup --no-notify --no-sandbox --delay 0 --iterations 2";
    return { work: () => run("ralph-tui", ...args.split(" ")), branch: resultBranch };
  },

  /** It merges only at the end of a run, so it runs once for each depth of the graph. */
  ralphy({ graph, env, write, run, git }) {
    env.AGENT_COMMITS = "1";
    const files = groupByDepth(graph).map((group, depth) => {
      const tasks = group.map((task) => ({ title: getDescription(task), completed: false }));
      write(`depth-${depth}.json`, JSON.stringify({ tasks }));
      return `depth-${depth}.json`;
    });
    git("add", "--all");
    git("commit", "--quiet", "--message", "Add the plan");
    const args = `--codex --parallel --max-parallel ${jobs} --fast --no-browser --retry-delay 0`;
    const work = () => {
      for (const file of files) run("ralphy", "--json", file, ...args.split(" "));
    };
    return { work, branch: "main" };
  },

  sandcastle({ graph, env, run }, peerFolder) {
    env.AGENT_COMMITS = "1";
    const script = fileURLToPath(new URL("sandcastle.mjs", import.meta.url));
    const folder = path.resolve(peerFolder, "orchestrators/node_modules/@ai-hero/sandcastle");
    const groups = groupByDepth(graph).map((group) => group.map(getDescription));
    const work = () => run(process.execPath, script, folder, jobs, JSON.stringify(groups));
    return { work, branch: "main" };
  },
};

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
    const { work, branch } = setUp(project, options.peers);
    times.set(name, await timeOnce(work));
    project.assertMerged(branch);
  }
  for (const [against, baseline] of times) {
    const atMost = baseline === Math.min(...times.values()) ? 1 / 2.2 : undefined;
    report({ what, ours, against, baseline, atMost });
  }
}
