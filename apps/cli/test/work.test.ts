import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import path from "node:path";
import { findProgram, skipIfMissing } from "@tasks/test-support/requirements";
import { describe, expect, test } from "vitest";
import { bin } from "./program.js";
import { planned } from "./work-setting.js";

const chain = [
  { key: "a", subject: "First" },
  { key: "b", subject: "Second", blockedBy: ["a"] },
  { subject: "Third", blockedBy: ["b"] },
];

test("piped, it prints a line for each event and a summary whose command retries", async () => {
  const { run, json } = await planned([...chain, { subject: "Other\n✓ #9 \x1b[2J" }]);
  const command = 'test "$TASK_ID" != 2 || { echo boom; exit 3; }';
  const { code, stdout } = await run(["work", "--run", command]);
  expect(code).toBe(1);
  expect(stdout.replace(/\bb[0-9a-z]{8}\b/g, "RUN").replace(/[\d.]+s$/gm, "TIME")).toBe(
    `Working on demo: 4 tasks to take.
● #1 First: running (RUN)
✓ #1 First: completed in TIME
● #2 Second: running (RUN)
↻ #2 Second: retrying. Exit code 3
● #2 Second: running (RUN)
✗ #2 Second: failed. Exit code 3
● #4 Other ✓ #9 \\u001b[2J: running (RUN)
✓ #4 Other ✓ #9 \\u001b[2J: completed in TIME

2 completed · 1 failed · 1 left · TIME

Failed:
  #2 Second, after 2 attempts: Exit code 3
    │ boom
    All of it: tasks output RUN

Unchecked, as no --check was given: #1, #4
Still to do: #3

To retry:  tasks work --run '${command}' --unhold 2
`,
  );
  const runId = stdout.match(/tasks output (\w+)/)?.[1] ?? "";
  expect((await json(["output", runId])).output).toBe("boom\n");
  expect(await json(["work", "--run", "true", "--unhold", "2"])).toMatchObject({
    completed: ["2", "3"],
    failed: [],
    exit: 0,
  });
});

test("a subject stays text, and a command can record its own result", async () => {
  const { json, cwd, list } = await planned([{ subject: "$(touch x)" }]);
  const command = `node ${bin} done "$TASK_ID" --result "Saw $TASK_SUBJECT"`;
  const summary = await json(["work", "--run", command, "--check", "false", "--retries", "0"]);
  expect(summary).toMatchObject({ completed: [], failed: ["1"], exit: 1 });
  await json(["work", "--run", command, "--unhold", "1"]);
  expect((await list.get(1))?.result).toBe("Saw $(touch x)");
  expect(existsSync(path.join(cwd, "x"))).toBe(false);
});

test.for([
  [[], 2],
  [["--run", "true", "--agent", "claude"], 2],
  [["--run", "echo", "unquoted"], 2],
  [["--run", ""], 2],
  [["--run", "true", "-j", "0"], 2],
  [["--agent", "clod"], 2],
  [["--agent", "claude"], 1],
  [["--run", "true", "--worktree"], 1],
] as const)("work %j fails before any task is claimed", async ([words, exit]) => {
  const { json, list, marks } = await planned(chain.slice(0, 1));
  const outcome = await json(["work", ...words], { env: { PATH: marks } });
  expect(outcome).toMatchObject({ error: { code: expect.any(String) }, exit });
  expect((await list.history()).total).toBe(1);
});

test("on a terminal it shows what is at work, and gives the cursor back", async (context) => {
  skipIfMissing(
    context,
    process.platform === "linux" && findProgram("script") ? undefined : "needs util-linux script",
  );
  const { env, cwd, setMark } = await planned(chain.slice(0, 1));
  const command = `node ${bin} work --run 'until test -f "$MARKS/go"; do sleep 0.05; done'`;
  const terminal = spawn("script", ["-qec", command, "/dev/null"], {
    cwd,
    env: { ...env, NO_COLOR: "1" },
  });
  const ended = new Promise((resolve) => terminal.on("close", resolve));
  let screen = "";
  terminal.stdout.setEncoding("utf8").on("data", (text) => {
    screen += text;
  });
  try {
    await expect.poll(() => screen).toMatch(/0\/1 done.*[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏] #1 First +\d+s +running/s);
  } finally {
    setMark("go");
  }
  expect(await ended).toBe(0);
  expect(screen.slice(screen.lastIndexOf("\x1b[?25"))).toMatch(/^.\[\?25h/);
  expect(screen).toContain("1 completed");
});

// `npm run soak` runs this on 1,000.
const size = Number(process.env.WORK_TASKS ?? 150);

test(`two workers run each of ${size} tasks once, and never before its blockers`, async () => {
  let seed = 7;
  const earlier = (than: number) => {
    seed = (seed * 48271) % 2147483647;
    return `k${seed % than}`;
  };
  const plan = Array.from({ length: size }, (_, at) => ({
    key: `k${at}`,
    subject: `Task ${at + 1}`,
    blockedBy: at < 5 ? [] : [earlier(at), earlier(at)].slice(at % 3),
  }));
  const { json, list, mark } = await planned(plan);
  // Neither gets ahead until both are at work.
  const command = `cd "$MARKS"; : > "$WORKER"
    until test -f a && test -f b; do sleep 0.05; done
    echo "$TASK_ID" >> order`;
  const summaries = await Promise.all(
    ["a", "b"].map((WORKER) => json(["work", "-j", "3", "--run", command], { env: { WORKER } })),
  );

  const order = mark("order").split("\n");
  const place = new Map(order.map((id, at) => [id, at]));
  expect([order.length, place.size]).toEqual([size, size]);
  const { tasks } = await list.list({ status: "completed" });
  const early = tasks.filter(({ id, blockedBy }) =>
    blockedBy.some((blocker) => Number(place.get(blocker)) > Number(place.get(id))),
  );
  expect([tasks.length, early]).toEqual([size, []]);
  expect(summaries.flatMap(({ completed }) => completed)).toHaveLength(size);
  for (const { completed, exit } of summaries)
    expect([completed.length > 0, exit]).toEqual([true, 0]);
}, 300_000);

describe("when the worker is ended", () => {
  /** Leaves a child in a session of its own, and records both pids. */
  const hang = 'setsid sleep 60 & echo $$ $! > "$MARKS/pids"; wait';
  /** Fails if any of them is still running. */
  const noneLeft = '! ps -o stat= -p "$(tr " " , < "$MARKS/pids")" | grep -qv Z';

  test("Ctrl-C stops the run and releases the task", async () => {
    const { start, json, list, mark } = await planned(chain);
    const worker = start(["work", "--run", hang]);
    await expect.poll(() => mark("pids")).not.toBe("");
    worker.child.kill("SIGINT");
    expect(await worker.ended).toMatchObject({
      code: 130,
      stdout: expect.stringMatching(/released/),
    });
    expect((await list.get(1))?.stage).toBe("ready");
    expect((await json(["ps"])).runs).toEqual([]);
    expect((await json(["work", "--run", noneLeft, "--retries", "0"])).completed).toHaveLength(3);
  });

  test("after kill -9 nobody can claim the task, until a new worker has ended its run", async () => {
    const { start, json, list, mark } = await planned(chain);
    const worker = start(["work", "--run", hang]);
    await expect.poll(() => mark("pids")).not.toBe("");
    worker.child.kill("SIGKILL");
    await worker.ended;
    await expect(list.claim(1)).rejects.toMatchObject({ code: "already_claimed" });
    // This makes a supervisor the run's host.
    expect((await json(["ps"])).runs).toHaveLength(1);
    const summary = await json(["work", "--run", noneLeft, "--retries", "0"]);
    expect(summary).toMatchObject({ completed: ["1", "2", "3"], exit: 0 });
  });

  test("a worker that is already waiting takes over from one that is killed", async () => {
    const { start, mark } = await planned(chain.slice(0, 1));
    const first = start(["work", "--run", hang]);
    await expect.poll(() => mark("pids")).not.toBe("");
    const second = start(["work", "--run", noneLeft, "--retries", "0"]);
    await expect.poll(() => second.output.stdout).toContain("Waiting for #1");
    first.child.kill("SIGKILL");
    expect(await second.ended).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/1 completed/),
    });
  });

  test("a command's half-done work is kept on a branch, and the command runs again", async () => {
    const { start, json, list, mark, git, makeRepository } = await planned(chain.slice(0, 1));
    makeRepository();
    const worker = start(["work", "--worktree", "--run", `echo old > work.txt; ${hang}`]);
    await expect.poll(() => mark("pids")).not.toBe("");
    worker.child.kill("SIGKILL");
    await worker.ended;
    const again = `${noneLeft} && echo new > work.txt`;
    const { keptBranches } = await json(["work", "--worktree", "--run", again, "--retries", "0"]);
    expect(git("show", "tasks/demo:work.txt")).toBe("new");
    expect(git("show", `${keptBranches}:work.txt`)).toBe("old");
    expect(git("diff", "--name-only", "main", keptBranches[0])).toBe("work.txt");
    expect((await list.get(1))?.notes[0]?.text).toContain(keptBranches[0]);
    expect(git("worktree", "list").split("\n")).toHaveLength(1);
  });

  test("work that was merged but not yet completed is not done again", async () => {
    const { start, run, json, list, mark, setMark, git, makeRepository } = await planned(
      chain.slice(0, 1),
    );
    makeRepository();
    const hook = 'echo in > "$MARKS/hook"; until test -f "$MARKS/go"; do sleep 0.05; done';
    await run(["hooks", "add", "TaskCompleted", hook]);
    const words = ["work", "--worktree", "--run", "echo once >> shared.txt; echo The result"];
    const worker = start(words);
    await expect.poll(() => mark("hook")).toBe("in");
    worker.child.kill("SIGKILL");
    setMark("go");
    await worker.ended;
    expect(await json(words)).toMatchObject({ completed: ["1"], keptBranches: [] });
    expect(git("show", "tasks/demo:shared.txt")).toBe("start\nonce");
    expect((await list.get(1))?.result).toBe("The result");
    expect(git("branch", "--format=%(refname:short)")).toBe("main\ntasks/demo");
  });
});
