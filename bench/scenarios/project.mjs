// A real npm project, given with --project, from a plan to a branch.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync } from "node:fs";
import path from "node:path";
import { summarize, timeOnce } from "../frame/measure.mjs";
import { figure } from "../frame/report.mjs";
import { removeScratch } from "../frame/scratch.mjs";
import { createIndependentTasks, getLowerBoundMs } from "./plan/graphs.mjs";
import { setUpRalphTui, setUpRalphy, setUpSandcastle } from "./plan/peers.mjs";
import { createProject } from "./plan/project.mjs";
import { timeWork } from "./plan/time-work.mjs";

export const title = "from a plan to a merged branch, in a project with dependencies";
export const onlyWhenNamed = true;

const jobs = 4;
const copyToWorktree = ["node_modules"];
const hooks = { sandbox: { onSandboxReady: [{ command: "npm install" }] } };

/** `agentInstalls` is for a peer that gives a task no dependencies. The others need the checkout's. */
const peers = {
  "sandcastle, as its template advises": {
    setUp: setUpSandcastle,
    runOptions: { copyToWorktree, hooks },
    atMost: 0.5,
  },
  "sandcastle, with the copy alone": { setUp: setUpSandcastle, runOptions: { copyToWorktree } },
  "ralph-tui, where the agent installs": { setUp: setUpRalphTui, agentInstalls: true },
  "ralph-tui, with worktrees in the checkout": { setUp: setUpRalphTui, worktreeDir: ".worktrees" },
  "ralphy --sandbox": { setUp: setUpRalphy, sandbox: true },
};

/** Writes into the `node_modules` that Node would use here, to show whose it is. */
const editDependency = `cd -P .; until [ -d node_modules ]; do [ "$PWD" != "$HOME" ] && cd .. || exit 1; done; : >node_modules/edited`;

export async function run({ quick, report, hasPeers, options }) {
  const { check, rounds = 1 } = options;
  if (!options.project || !check)
    throw new Error(
      "Give --project FOLDER, an npm project, and --check COMMAND, a quick test of it.",
    );
  const graph = createIndependentTasks(quick ? 4 : 12, quick ? 0.1 : 5);
  const times = {};
  const record = (name, value) => {
    times[name] = [...(times[name] ?? []), value];
  };
  const sharing = new Set();
  let files;

  for (let round = 0; round < Number(rounds); round++) {
    const plain = await openProject(graph, options);
    const install = await timeOnce(() => plain.run("npm", "ci"));
    files = readdirSync(path.join(plain.root, "node_modules"), {
      recursive: true,
      withFileTypes: true,
    }).filter((entry) => entry.isFile()).length;
    // The faster of two runs, so that a test runner's own cache lowers the bound.
    const checks = [];
    while (checks.length < 2) checks.push(await timeOnce(() => plain.run("sh", "-c", check)));
    const checkMs = Math.min(...checks);
    record("install", install);
    record("check", checkMs);
    record("bound", install + getLowerBoundMs(graph, { jobs, checkSeconds: checkMs / 1000 }));

    const runs = options.sandbox ? ["ours", "sandbox"] : ["ours"];
    // They take turns to go first, since the disk is still busy with the run before.
    for (const name of round % 2 === 0 ? runs : runs.toReversed()) {
      const project = await openProject(graph, options);
      countInstalls(project);
      const agent = `scripted-agent "$TASK_ID" && (${editDependency})`;
      const args = ["-j", jobs, "--check", `test ! -e node_modules/edited && ${check}`];
      if (name === "sandbox") args.push(...confine(project));
      record(name, await timeWork(project, args, { ...options, agent }));
      record("installs", project.readLog("installs").length);
      removeScratch();
    }

    for (const [name, peer] of hasPeers ? Object.entries(peers) : []) {
      const { time, isShared } = await timePeer(peer, await openProject(graph, options), options);
      record(name, time);
      if (isShared) sharing.add(name);
      removeScratch();
    }
  }

  const [ours, bound] = [summarize(times.ours), summarize(times.bound)];
  const what = `${graph.length} tasks, -j ${jobs}, ${figure(files)} installed files`;
  report({ what: "one install", ours: summarize(times.install) });
  report({ what: "one check", ours: summarize(times.check) });
  report({ what, ours, against: "lower bound", baseline: bound, atMost: 1.5 });
  report({ what, ours: Math.max(...times.installs), unit: "installs", atMost: 1 });
  if (options.sandbox) {
    const confined = summarize(times.sandbox);
    report({
      what: "the same in the sandbox",
      ours: confined,
      against: "no sandbox",
      baseline: ours,
      atMost: 1.05,
    });
  }
  for (const [name, { atMost }] of hasPeers ? Object.entries(peers) : []) {
    const baseline = summarize(times[name]);
    const note = sharing.has(name) ? "; a task's edit reaches the checkout's node_modules" : "";
    const against = `${name} (${figure(baseline.median / bound.median)} × the bound${note})`;
    report({ what, ours, against, baseline, atMost });
  }
}

async function openProject(graph, options) {
  const source = path.resolve(process.env.INIT_CWD ?? ".", options.project);
  assert.ok(
    existsSync(path.join(source, "package-lock.json")),
    `${source} has no package-lock.json`,
  );
  const project = await createProject(graph, { source });
  const getSetting = (name) =>
    execFileSync("npm", ["config", "get", name], { encoding: "utf8" }).trim();
  // Every install reads the packages that an earlier `npm ci` left in the user's npm cache.
  const settings = `cache=${getSetting("cache")}\nregistry=${getSetting("registry")}\noffline=true\n`;
  project.write("../.npmrc", `${settings}audit=false\nfund=false\nupdate-notifier=false\n`);
  // Test runners keep their caches there.
  project.write("../tmp/.keep", "");
  project.env.TMPDIR = path.join(project.home, "tmp");
  return project;
}

/** Opens the benchmark's own files and the npm cache that both runs install from. Returns the flags. */
function confine({ env, run, write }) {
  env.npm_config_cache = run("npm", "config", "get", "cache").trim();
  const logs = ["started", "errors", "installs"].map((name) => `~/${name}.log`);
  const sandbox = { read: ["~/graph"], write: [...logs, env.npm_config_cache] };
  write("tasks.config.json", JSON.stringify({ sandbox }));
  return ["--sandbox", "--trust"];
}

function countInstalls({ home, env, write, run }) {
  const npm = run("sh", "-c", "command -v npm").trim();
  write("../installs.log", "");
  write(
    "../bin/npm",
    `#!/bin/sh\n[ "$1" != ci ] || echo ci >>"$HOME/installs.log"\nexec "${npm}" "$@"\n`,
  );
  chmodSync(path.join(home, "bin/npm"), 0o755);
  env.PATH = `${path.join(home, "bin")}${path.delimiter}${env.PATH}`;
}

async function timePeer(peer, project, options) {
  const { env, run, root, write } = project;
  // The project's own commit hooks, which its install sets up, would slow a peer or make it fail.
  Object.assign(env, {
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: "core.hooksPath",
    GIT_CONFIG_VALUE_0: "/dev/null",
  });
  // A pattern that ends in a slash would not match a link.
  write(".git/info/exclude", "node_modules\n.worktrees\n");
  if (peer.agentInstalls) env.AGENT_BEFORE = "npm ci";
  // They run no check of their own, so the agent does.
  env.AGENT_AFTER = `${options.check} || echo "The check failed in $PWD" >>"$HOME/errors.log"; ${editDependency}`;
  const { work, branch } = peer.setUp(project, { ...peer, jobs, peerFolder: options.peers });
  const time = await timeOnce(() => {
    if (!peer.agentInstalls) run("npm", "ci");
    work();
  });
  project.assertMerged(branch);
  return { time, isShared: existsSync(path.join(root, "node_modules/edited")) };
}
