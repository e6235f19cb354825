import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { HookCommands } from "@tasks/core";
import { findProgram } from "@tasks/test-support/requirements";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
import { project, scriptedAgent } from "./setting.js";
import { isExhaustive, runWorker } from "./worker-process.js";

const realGit = findProgram("git");

/** Counts the worker's git commands. At number $AT it fails once, fails from then on, or kills the worker. */
const gitShim = `#!/bin/sh
if test "$PPID" = "$WORKER_PID"; then
  echo "$$ $*" >> "$MARKS/git"
  number=$(grep -n "^$$ " "$MARKS/git" | tail -n 1 | cut -d: -f1)
  case "$FAULT:$((number == AT))$((number >= AT))" in
    once:11 | always:?1) echo "fatal: injected" >&2; exit 128;;
    kill:11) ${realGit} "$@"; kill -9 $PPID; exit;;
  esac
fi
exec ${realGit} "$@"`;

/** Kills the worker the first time that it gets to the step named in $FAULT. */
const killIn = (step: string) =>
  `if test "$FAULT" = ${step} && mkdir "$MARKS/killed" 2>/dev/null; then kill -9 $WORKER_PID; sleep 60; fi`;

/** Its first turn fails the check, and its second meets a conflict. Each logs what it was asked. */
const agent = `prompt=$(cat); test -n "$prompt" || exit 1
echo '{"type":"system","subtype":"init","session_id":"one"}'
case $prompt in
  *"<conflicts>"*) turn=resolve; sed -i '/^[<=>]\\{7\\}/d' shared.txt;;
  *"check failed"*) turn=repair; rm red
    cd "$TASK_ROOT"; git switch -q tasks/demo; echo other >> shared.txt; git commit -qam other; git switch -q main;;
  *) turn=first; test -e half.txt || { touch half.txt red; echo mine >> shared.txt; }; ${killIn("execute")};;
esac
echo $turn >> "$MARKS/turns"
echo '{"type":"result","subtype":"success","result":"TASK COMPLETE"}'`;

const reviewer = `head -n 1 >/dev/null; ${killIn("review")}
printf '%s\\n' '{"type":"result","subtype":"success","result":"REVIEW: APPROVE"}'`;

async function runWithFault(fault: string, at = 0) {
  const { dir, cwd, list, work, commit, git, landed, task, runtime } = await project(1);
  await work("touch earlier.txt");
  commit("since.txt", "");
  await list.create({ subject: "Second", blockedBy: [1] });
  const marks = scratchFolder();
  writeFileSync(path.join(marks, "agent"), agent);
  const bin = scratchFolder();
  writeFileSync(path.join(bin, "git"), gitShim, { mode: 0o755 });
  if (fault === "hook")
    await new HookCommands(list.settings.folder).add({
      event: "TaskCompleted",
      command: killIn("hook").replace("sleep 60", "sleep 1"),
    });
  const options = {
    dir,
    cwd,
    agent: ["sh", path.join(marks, "agent")],
    reviewer: fault === "review" ? ["sh", "-c", reviewer] : undefined,
    prepare: `touch .env; ${killIn("prepare")}`,
    check: `${killIn("check")}; test ! -e red`,
  };
  const env = { MARKS: marks, PATH: `${bin}:${process.env.PATH}` };

  const first = await runWorker(options, { ...env, FAULT: fault, AT: String(at) });
  const commands = existsSync(`${marks}/git`)
    ? readFileSync(`${marks}/git`, "utf8")
        .split(/^\d+ -C /m)
        .slice(1)
    : [];
  const where = `${fault} at ${at}: ${commands[at - 1]?.replace(/-c \S+ /g, "")}`;
  const { summary, stderr } = await runWorker(options, env);
  expect([stderr, summary?.stopped, summary?.remaining, summary?.failures], where).toEqual([
    "",
    undefined,
    [],
    [],
  ]);
  expect(landed(), where).toEqual(["earlier.txt", "half.txt", "shared.txt", "since.txt"]);
  expect(git("show", "tasks/demo:shared.txt"), where).toBe("start\nmine\nother");
  expect(readFileSync(`${marks}/turns`, "utf8"), where).toBe("first\nrepair\nresolve\n");
  expect(
    git("log", "--first-parent", "--format=%H", "--grep=Task-Id: 2", "tasks/demo"),
    where,
  ).toBe((await task(2)).commit);
  expect(readdirSync(path.join(runtime.dir, "workspaces")), where).toEqual([]);
  return { first, commands };
}

test.for(["prepare", "execute", "review", "check", "hook"])(
  "after kill -9 in the %s step, the same command finishes",
  async (step) => {
    expect((await runWithFault(step)).first.wasKilled).toBe(true);
  },
);

test("after kill -9 during a review, a worker with no reviewer asks a person", async () => {
  const { dir, cwd } = await project(1);
  const agent = `head -n 1 >/dev/null; touch a; echo '{"type":"result","subtype":"success","result":"TASK COMPLETE"}'`;
  const [options, env] = [
    { dir, cwd, agent: ["sh", "-c", agent] },
    { MARKS: scratchFolder(), FAULT: "review" },
  ];
  expect((await runWorker({ ...options, reviewer: ["sh", "-c", reviewer] }, env)).wasKilled).toBe(
    true,
  );
  expect((await runWorker(options, env)).summary).toMatchObject({ completed: [], waiting: ["1"] });
});

test("a task that is completed by force after kill -9 counts once its saved work is merged", async () => {
  const { dir, cwd, list, work, sh } = await project(1);
  await list.create({ subject: "Second", blockedBy: [1] });
  await runWorker(
    { dir, cwd, agent: ["sh", "-c", "head -n 1 >/dev/null; touch lib; kill -9 $WORKER_PID"] },
    {},
  );
  await list.complete(1, { force: true });
  expect((await work("test -f lib")).obstacles).toMatchObject([{ id: "2", kind: "missing" }]);
  sh("git merge -q $(git branch --list 'tasks/demo-1-*')");
  expect((await work("test -f lib")).completed).toEqual(["2"]);
});

test("kill -9 after a parent is completed leaves no branch of its earlier work", async () => {
  const { dir, cwd, list, work, git } = await project(1);
  const splitter = scriptedAgent(async ({ sh }) => {
    await list.create({ subject: "Part", parent: 1 });
    sh("touch parent.txt");
  });
  await work(splitter, { maxTasks: 1 });
  await list.create({ subject: "Bystander" });
  const agent = `head -n 1 >/dev/null
if test $TASK_ID = 3; then
  until grep -q completedAt "$TASKS_DIR/demo/1.json"; do sleep 0.1; done; sleep 1; kill -9 $WORKER_PID
fi
touch $TASK_ID.txt; echo '{"type":"result","subtype":"success","result":"TASK COMPLETE"}'`;
  await runWorker({ dir, cwd, agent: ["sh", "-c", agent], concurrency: 2 }, {});
  expect((await work("true")).completed).toEqual(["3"]);
  expect(git("branch", "--list", "tasks/demo-1-*")).toBe("");
});

test("a conflict reaches the agent after kill -9 between the merge and the job's save", async () => {
  const { commands } = await runWithFault("none");
  const at = commands.findLastIndex((command) => command.includes("--max-count=30")) + 1;
  expect((await runWithFault("kill", at)).first.wasKilled).toBe(true);
});

// `npm run soak` tries every command. This takes a different few for each kind of fault.
const stride = isExhaustive ? 1 : 40;

test.for([
  ["once", "one failure of", 3],
  ["always", "git failing from", 11],
  ["kill", "kill -9 after", 19],
] as const)(
  "%s: nothing is lost or redone by %s a git command",
  { timeout: 3_600_000 },
  async ([fault, , offset]) => {
    const { commands } = await runWithFault("none");
    expect(commands.length).toBeGreaterThan(50);
    for (let at = 1 + (offset % stride); at <= commands.length; at += stride)
      await runWithFault(fault, at);
  },
);
