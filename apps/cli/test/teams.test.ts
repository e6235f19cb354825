import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { program } from "./program.js";

const atOnce = <Value>(count: number, work: (at: number) => Promise<Value>) =>
  Promise.all(Array.from({ length: count }, (_, at) => work(at)));

test("8 processes at a time add 24 tasks, and 4 agents complete each of them once", async () => {
  const tasks = program();
  await atOnce(8, async (writer) => {
    for (let turn = 0; turn < 3; turn++) await tasks.run(["add", `${writer}.${turn}`]);
  });
  const list = await tasks.open();
  expect(new Set((await list.list()).tasks.map(({ subject }) => subject)).size).toBe(24);

  const taken: string[] = [];
  await atOnce(4, async (agent) => {
    const own = await tasks.open({ agent: `a${agent}` });
    for (;;) {
      const { exit, task } = await tasks.json(["claim", "--as", own.agent]);
      if (exit === 3) return;
      taken.push(task.id);
      await own.complete(task.id);
    }
  });
  expect([taken.length, (await list.counts()).completed]).toEqual([24, 24]);
});

test.for(["their own names", "one name"])("of 16 claimers under %s, one wins", async (names) => {
  const tasks = program();
  await tasks.run(["add", "One"]);
  const claims = await atOnce(16, (at) =>
    tasks.json(["claim", "1", "--as", names === "one name" ? "same" : `a${at}`]),
  );
  expect(claims.filter(({ exit }) => exit === 0)).toHaveLength(1);
  expect(claims.filter(({ error }) => error?.code === "already_claimed")).toHaveLength(15);
});

test("a status and three notes written at once are all kept", async () => {
  const tasks = program();
  await tasks.run(["add", "One"]);
  await Promise.all([
    tasks.run(["update", "1", "--status", "in_progress"]),
    atOnce(3, (at) => tasks.run(["note", "1", "Seen", "--as", `a${at}`])),
  ]);
  const { task } = await tasks.json(["show", "1"]);
  expect(task.status).toBe("in_progress");
  expect(task.notes.map(({ author }: { author: string }) => author).sort()).toEqual([
    "a0",
    "a1",
    "a2",
  ]);
});

test("an assigned task is its owner's, who is told once", async () => {
  const tasks = program();
  await tasks.run(["add", "Draft", "--owner", "Writer"]);
  await tasks.run(["add", "Review", "--label", "review"]);
  expect((await tasks.json(["claim", "1", "--as", "Writer-2"])).error.message).toContain(
    "to Writer.",
  );
  expect((await tasks.json(["claim", "--as", "Writer", "--label", "review"])).task.id).toBe("2");
  expect((await tasks.json(["claim", "--as", "Writer", "--one-at-a-time"])).error.code).toBe(
    "agent_busy",
  );
  expect((await tasks.run(["inbox", "--as", "Writer"])).stdout).toMatch(
    /^.*tester assigned you #1 Draft\n$/,
  );
  expect((await tasks.json(["inbox", "--as", "Writer"])).messages).toEqual([]);
  expect((await tasks.json(["release", "2"])).task.stage).toBe("ready");
  expect((await tasks.json(["release", "--owner", "Writer"])).tasks).toMatchObject([
    { id: "1", stage: "ready" },
  ]);
});

test("a lease of 1 s ends, while one of 48 h and a plain claim hold", async () => {
  const tasks = program();
  await (await tasks.open()).plan([
    { subject: "Plain" },
    { subject: "Long" },
    { subject: "Short" },
  ]);
  await tasks.run(["claim", "--as", "first"]);
  const { task: long } = await tasks.json(["claim", "--as", "first", "--lease", "48h"]);
  expect(Date.parse(long.claim.expiresAt) - Date.parse(long.startedAt)).toBe(48 * 3_600_000);
  await tasks.run(["note", "3", "Half done", "--as", "first"]);
  await tasks.run(["claim", "--as", "first", "--lease", "1s"]);

  const { task } = await tasks.json(["claim", "--as", "second", "--wait"]);
  expect(task).toMatchObject({ id: "3", notes: [{ text: "Half done" }] });
  expect((await tasks.json(["done", "3", "--as", "first"])).error.code).toBe("not_owner");
  expect((await tasks.json(["claim", "--as", "third", "--timeout", "50ms"])).exit).toBe(3);
});

test("a waiting claim takes the task that becomes ready, and its claim outlasts it", async () => {
  const tasks = program();
  const list = await tasks.open();
  await list.plan([
    { key: "a", subject: "One" },
    { subject: "Two", blockedBy: ["a"] },
  ]);
  await list.claim(1);
  const waiting = tasks.json(["claim", "--wait", "--as", "bob"]);
  await tasks.run(["done", "1"]);
  expect((await waiting).task.id).toBe("2");
  expect(await list.get(2)).toMatchObject({ stage: "in_progress", owner: "bob" });
});

test("a repository's subfolders and worktrees share a list, kept outside it", async () => {
  const tasks = program({ env: { TASKS_LIST: undefined } });
  const git = (...words: string[]) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...words], {
      cwd: tasks.cwd,
      stdio: "pipe",
    });
  const [subfolder, worktree] = [path.join(tasks.cwd, "src"), path.join(tasks.home, "worktree")];
  git("init");
  git("commit", "--allow-empty", "-m", "Start");
  git("worktree", "add", worktree);
  mkdirSync(subfolder);
  await tasks.run(["add", "One"]);
  for (const [cwd, total] of [
    [subfolder, 1],
    [worktree, 1],
    [tasks.home, 0],
  ] as const) {
    expect((await tasks.json(["list"], { cwd })).total).toBe(total);
  }
  expect(readdirSync(tasks.cwd).sort()).toEqual([".git", "src"]);
});
