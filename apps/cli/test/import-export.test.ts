import { writeFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { program } from "./program.js";

const plan = "1. [x] Design\n2. [ ] Build (after: 1)\n3. [ ] Ship (after: 2, 9)\n";

test("import previews a file, takes it in once, and reports what it dropped", async () => {
  const tasks = program();
  writeFileSync(path.join(tasks.cwd, "plan.md"), plan);

  expect(await tasks.run(["import", "plan.md", "--dry-run"])).toMatchObject({
    stdout:
      "Would import 3 tasks from a Markdown checklist, 1 warning.\n" +
      "The file has 3 tasks: 1 can start at once, and the longest chain is 2.\n",
    stderr: expect.stringMatching(/plan\.md:3.*"9"/),
  });
  const report = {
    format: "markdown",
    formatName: "a Markdown checklist",
    created: 3,
    updated: 0,
    skipped: 0,
    warnings: [expect.any(String)],
    shape: { tasks: 3, ready: 1, longestChain: 2 },
    started: [],
    exit: 0,
  };
  expect(await tasks.json(["import", "plan.md"])).toEqual(report);
  expect(await tasks.json(["import", "plan.md"])).toEqual({ ...report, created: 0, skipped: 3 });
});

test("import overrides the order, and updates an earlier import", async () => {
  const tasks = program();
  const run = (...flags) =>
    tasks.json(["import", "-", ...flags], { input: "- [ ] 1. A\n- [ ] 2. B" });

  expect(await run("--parallel")).toMatchObject({ created: 2, shape: { ready: 2 } });
  expect(await run("--sequential", "--update")).toMatchObject({ updated: 1, shape: { ready: 1 } });
  expect((await tasks.json(["show", "2"])).task.blockedBy).toEqual(["1"]);
  expect(await run("--sequential", "--parallel")).toMatchObject({ exit: 2 });
});

test("import prints a command that releases the tasks which the file marks as started", async () => {
  const tasks = program();
  const { stdout } = await tasks.run(["import", "-"], { input: "- [>] A\n- [>] B" });
  await tasks.run(/: tasks (release .*)/.exec(stdout)[1].split(" "));
  expect((await tasks.json(["list"])).tasks).toMatchObject([
    { status: "pending" },
    { status: "pending" },
  ]);
});

test("a file that cannot be read fails with its line", async () => {
  expect(await program().json(["import", "-"], { input: '{"title": "A"}\n{"title"' })).toEqual({
    error: { code: "invalid_input", message: expect.stringContaining("stdin:2: not valid JSON") },
    exit: 1,
  });
});

test("export, import into an empty list and export again give the same, in both formats", async () => {
  const tasks = program();
  await tasks.run(["import", "-"], { input: plan });
  for (const format of ["jsonl", "markdown"]) {
    const { stdout } = await tasks.run(["export", "--format", format]);
    await tasks.run(["import", "-", "--list", format], { input: stdout });
    expect(stdout).toContain("Ship");
    expect((await tasks.json(["export", "--format", format, "--list", format])).text).toBe(stdout);
  }
});

test("a long import shows its progress", async () => {
  const { stderr } = await program().run(["import", "-"], { input: "- [ ] Step\n".repeat(2000) });
  expect(stderr).toMatch(/^Writing \d+ of 2,000 tasks\n.*Writing 2,000 of 2,000 tasks\n$/s);
});

test("graph draws the list, with or without its completed tasks", async () => {
  const tasks = program();
  await tasks.run(["import", "-"], { input: plan });

  expect((await tasks.run(["graph"])).stdout).toMatch(/^✓ #1 Design\n○ #2 ★ Build\n◌ #3 ★ Ship/);
  expect(await tasks.json(["graph", "--format", "mermaid", "--unfinished"])).toMatchObject({
    text: expect.stringMatching(/^flowchart TD\n {2}t2/),
    longestChain: ["2", "3"],
  });
});
