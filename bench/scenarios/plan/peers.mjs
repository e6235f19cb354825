// Each function sets a project up for one orchestrator, and returns the work to time and the branch
// that gets the result.
import path from "node:path";
import { fileURLToPath } from "node:url";
import { groupByDepth } from "./graphs.mjs";
import { getDescription, getSubject, resultBranch } from "./project.mjs";

export function setUpRalphTui({ graph, write, run, git }, { jobs, worktreeDir }) {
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
  const parallel = worktreeDir ? `[parallel]\nworktreeDir = "${worktreeDir}"\n` : "";
  // Without a version it upgrades the file, which takes time and leaves the checkout dirty.
  write(".ralph-tui/config.toml", `configVersion = "2.1"\nautoCommit = true\n${parallel}`);
  git("add", "--all");
  git("commit", "--quiet", "--message", "Add the plan");
  const args =
    `run --prd prd.json --agent codex --parallel ${jobs} --target-branch ${resultBranch} ` +
    "--headless --no-setup --no-notify --no-sandbox --delay 0 --iterations 2";
  return { work: () => run("ralph-tui", ...args.split(" ")), branch: resultBranch };
}

/** It merges only at the end of a run, so it runs once for each depth of the graph. */
export function setUpRalphy({ graph, home, env, write, run }, { jobs, sandbox }) {
  // Its sandboxes share the checkout's `.git`, and it commits their changes itself.
  if (!sandbox) env.AGENT_COMMITS = "1";
  const files = groupByDepth(graph).map((group, depth) => {
    // Tasks with no group run one at a time.
    const tasks = group.map((task) => ({
      title: getDescription(task),
      completed: false,
      parallel_group: 1,
    }));
    // It rewrites the file as it goes, which would leave the checkout dirty.
    const file = path.join(home, `depth-${depth}.json`);
    write(file, JSON.stringify({ tasks }));
    return file;
  });
  const args = `--codex --parallel --max-parallel ${jobs} --fast --no-browser --retry-delay 0`;
  const words = [...args.split(" "), ...(sandbox ? ["--sandbox"] : [])];
  const work = () => {
    for (const file of files) run("ralphy", "--json", file, ...words);
  };
  return { work, branch: "main" };
}

export function setUpSandcastle({ graph, env, run }, { jobs, peerFolder, runOptions = {} }) {
  env.AGENT_COMMITS = "1";
  const script = fileURLToPath(new URL("sandcastle.mjs", import.meta.url));
  const folder = path.resolve(peerFolder, "orchestrators/node_modules/@ai-hero/sandcastle");
  const groups = groupByDepth(graph).map((group) => group.map(getDescription));
  const args = [script, folder, jobs, JSON.stringify(groups), JSON.stringify(runOptions)];
  return { work: () => run(process.execPath, ...args), branch: "main" };
}
