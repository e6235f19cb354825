import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { summarize, timeOnce } from "../frame/measure.mjs";
import { cli, scratchHome } from "../frame/scratch.mjs";
import { missingPostgres, PostgresServer } from "./postgres/server.mjs";

export const title =
  "tasks work --remote on three machines, beside one, with agents that only wait";

const identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"];

/** A bare repository, and a home with a clone of it for each machine. */
function createMachines(count, databaseUrl) {
  const host = scratchHome();
  const remote = path.join(host.home, "remote.git");
  host.run("git", ["init", "--quiet", "--bare", "--initial-branch=main", remote]);
  host.run("git", ["init", "--quiet"]);
  host.run("git", [...identity, "commit", "--quiet", "--allow-empty", "--message=Start"]);
  host.run("git", ["push", "--quiet", remote, "HEAD:refs/heads/main"]);
  const machines = Array.from({ length: count }, (_, at) => {
    const machine = scratchHome();
    machine.run("git", ["clone", "--quiet", remote, "clone"]);
    Object.assign(machine.env, { TASKS_DATABASE_URL: databaseUrl, TASKS_AGENT: `machine${at}` });
    return machine;
  });
  return { machines, git: (...args) => host.run("git", ["-C", remote, ...args]).trim() };
}

/** From the workers' start to the last one's exit. It also counts checks and calls to the remote. */
async function drain(server, count, { tasks, jobs, agentSeconds, checkSeconds }) {
  const { machines, git } = createMachines(count, server.url(server.createDatabase()));
  const [{ home, tasks: runTasks }] = machines;
  const plan = Array.from({ length: tasks }, (_, at) => `- [ ] Task ${at + 1}\n`);
  writeFileSync(path.join(home, "plan.md"), plan.join(""));
  runTasks("import", "plan.md", "--parallel");
  const log = path.join(home, "calls");
  for (const { run } of machines) {
    for (const service of ["upload", "receive"]) {
      const command = `echo remote >> '${log}'; git-${service}-pack`;
      run("git", ["-C", "clone", "config", `remote.origin.${service}pack`, command]);
    }
  }

  const args = [
    ...[cli, "work", "--json", "--remote", "origin", "-j", String(jobs)],
    ...["--run", `sleep ${agentSeconds}; echo done > "$TASK_ID.txt"`],
    ...(checkSeconds ? ["--check", `echo check >> '${log}'; sleep ${checkSeconds}`] : []),
  ];
  const start = ({ home, env }) =>
    promisify(execFile)(process.execPath, args, { cwd: path.join(home, "clone"), env });
  const ms = await timeOnce(() => Promise.all(machines.map(start)));
  assert.equal(git("ls-tree", "tasks/bench").split("\n").length, tasks);
  assert.equal(git("rev-list", "--count", "--first-parent", "main..tasks/bench"), String(tasks));
  const calls = readFileSync(log, "utf8").split("\n");
  const perTask = (kind) => calls.filter((call) => call === kind).length / tasks;
  return { rate: (tasks / ms) * 60_000, remoteCalls: perTask("remote"), checks: perTask("check") };
}

export async function run({ quick, report }) {
  if (missingPostgres()) return void console.log(`Skipped: ${missingPostgres()}.`);
  const tiny = { tasks: 3, jobs: 1, agentSeconds: 0 };
  const plain = quick ? tiny : { tasks: 18, jobs: 2, agentSeconds: 8 };
  const cases = [
    { name: "no check", shape: plain, atLeast: 2.4 },
    { name: "a slow check", shape: { ...plain, checkSeconds: quick ? 0.01 : 3 } },
  ];
  const server = await PostgresServer.create();
  try {
    for (const { name, shape, atLeast } of quick ? cases.slice(1) : cases) {
      const [one, three] = [[], []];
      for (let round = 0; round < (quick || !atLeast ? 1 : 2); round++) {
        one.push(await drain(server, 1, shape));
        three.push(await drain(server, 3, shape));
      }
      const compare = (key, what, unit, target) =>
        report({
          ...{ what: `${name}: ${what}`, unit, against: "one machine", atLeast: target },
          ours: summarize(three.map((each) => each[key])),
          baseline: summarize(one.map((each) => each[key])),
        });
      compare("rate", `${shape.tasks} tasks of ${shape.agentSeconds} s`, "a minute", atLeast);
      compare("remoteCalls", "calls to the remote", "a task");
      if (shape.checkSeconds) compare("checks", `checks of ${shape.checkSeconds} s`, "a task");
    }
  } finally {
    await server.remove();
  }
}
