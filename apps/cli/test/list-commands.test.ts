import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { program } from "./program.js";

const getIds = ({ tasks }: { tasks: { id: string }[] }) => tasks.map(({ id }) => id);

test("a plan is added, claimed and completed in dependency order", async () => {
  const tasks = program();
  await tasks.run(["add", "Design the schema"]);
  const options = ["-d", "REST", "--after", "#1", "-p", "0", "--label", "a", "--label", "b"];
  expect(
    await tasks.json(["add", "Write the API", ...options, "--metadata", '{"k":[1]}']),
  ).toMatchObject({
    exit: 0,
    task: {
      id: "2",
      description: "REST",
      openBlockers: ["1"],
      priority: 0,
      labels: ["a", "b"],
      metadata: { k: [1] },
    },
  });
  expect(getIds(await tasks.json(["ready"]))).toEqual(["1"]);
  expect(await tasks.json(["claim", "2"])).toMatchObject({ exit: 1, error: { code: "blocked" } });
  expect((await tasks.json(["claim"])).task).toMatchObject({ id: "1", owner: "tester" });
  expect(await tasks.json(["claim"])).toMatchObject({
    exit: 3,
    task: null,
    error: { code: "nothing_to_claim" },
  });
  expect(await tasks.run(["claim"])).toMatchObject({
    code: 3,
    stdout: "No task is ready. The list has 1 in progress, 1 blocked.\n",
  });
  expect(await tasks.json(["done", "1", "--result", "Three tables"])).toMatchObject({
    task: { status: "completed" },
    unblocked: ["2"],
  });
  await tasks.run(["note", "2", "Use paging", "--as", "bob"]);
  const { stdout } = await tasks.run(["claim"]);
  expect(stdout).toMatch(/^Claimed #2 .*REST.*bob.*Use paging.*Design the schema.*Three tables/s);
  expect(stdout).not.toContain("Blocked by");
});

test("update sets and clears each field", async () => {
  const tasks = program();
  await (await tasks.open()).plan(
    ["A", "B", "C", "D"].map((subject) => ({ subject, labels: ["old"] })),
  );
  const update = async (words: string) =>
    (await tasks.json(["update", "2", ...words.split(" ")])).task;
  expect(
    await update(
      "--subject New --after 1 --before 3 --parent 4 --owner bob --hold Later --label new",
    ),
  ).toMatchObject({
    subject: "New",
    blockedBy: ["1"],
    blocks: ["3"],
    parent: "4",
    owner: "bob",
    hold: "Later",
    labels: ["old", "new"],
  });
  const cleared = await update(
    "--not-after 1 --not-before 3 --parent= --owner= --unhold --unlabel old",
  );
  expect(cleared).toMatchObject({ blockedBy: [], blocks: [], labels: ["new"], stage: "ready" });
  expect(cleared.parent).toBeUndefined();
  expect(await update("--after 1 --status In-Progress --force")).toMatchObject({
    status: "in_progress",
    owner: "tester",
  });
});

test.for([
  [["add", " "], "invalid_input"],
  [["add", "x".repeat(2001)], "limit_exceeded"],
  [["add", "x", "--after", "9"], "task_not_found"],
  [["add", "x", "--metadata", "[1]"], "invalid_input"],
  [["add", "x", "--list", "../x"], "invalid_input"],
  [["update", "2", "--subject", "Changed", "--after", "1"], "cycle"],
  [["done", "1"], "blocked"],
] as const)("bad input %# is refused with its code, and changes nothing", async ([words, code]) => {
  const tasks = program();
  const list = await tasks.open();
  await list.plan([
    { key: "a", subject: "Parent" },
    { subject: "Child", parent: "a" },
  ]);
  const before = await list.dump();
  expect(await tasks.json([...words])).toMatchObject({ exit: 1, error: { code } });
  expect(await list.dump()).toEqual(before);
});

test("a cut list says so, with the total and how to get the rest", async () => {
  const tasks = program();
  await (await tasks.open()).plan(Array.from({ length: 233 }, (_, at) => ({ subject: `T${at}` })));
  const more = "Showing 50 of 233. Use --all for all of them, or --offset 50 for the next page.";
  for (const command of ["list", "ready"]) {
    const page = await tasks.json([command]);
    expect(page).toMatchObject({ total: 233, more, tasks: { length: 50 } });
  }
  expect((await tasks.run(["list"])).stdout.split("\n").slice(50)).toEqual([more, ""]);
  expect(getIds(await tasks.json(["list", "--offset", "98", "--limit", "2"]))).toEqual([
    "99",
    "100",
  ]);
  const all = await tasks.json(["list", "--all"]);
  expect([all.tasks.length, all.more]).toEqual([233, undefined]);
  expect((await tasks.json(["log"])).more).toContain("50 of 233");
  expect((await tasks.run([])).stdout).toMatch(/0\/233 done\n233 ready.*… \+223 pending/s);
});

test("list filters, searches, and shows subtasks under their parents", async () => {
  const tasks = program();
  const list = await tasks.open();
  await list.plan([
    { key: "auth", subject: "Auth" },
    { subject: "Docs", labels: ["text"], owner: "bob" },
    { subject: "Login", parent: "auth" },
  ]);
  await list.complete(3, { note: "Rate LIMIT reached" });
  expect((await tasks.run(["list"])).stdout).toBe(
    [
      "#1  ○ ready      Auth     1/1 subtasks",
      "#3  ✓ completed  └ Login",
      "#2  ◎ assigned   Docs     bob · [text]\n",
    ].join("\n"),
  );
  expect((await tasks.run(["list", "--search", "limit rate"])).stdout).toMatch(
    /^#3 .*part of #1\n$/,
  );
  expect(getIds(await tasks.json(["list", "--status", "pending"]))).toEqual(["1", "2"]);
  expect(getIds(await tasks.json(["list", "--owner", "bob", "--label", "text"]))).toEqual(["2"]);
});

test("users' text cannot move the cursor or forge a line", async () => {
  const tasks = program();
  const text = "a\x1b[2J\x9b\u202e\r\n#99 forged";
  const list = await tasks.open();
  await list.create({
    subject: text,
    description: text,
    activeForm: text,
    owner: "bob",
    metadata: { text },
  });
  await list.update(1, { note: text, result: text, hold: text, metadata: { toString: 1 } });
  for (const words of [
    [],
    ["list"],
    ["show", "1"],
    ["log"],
    ["inbox", "--as", "bob"],
    ["claim", "1", "--as", "bob"],
  ]) {
    const { stdout, stderr } = await tasks.run(words);
    expect(stdout + stderr).toContain("\\u001b[2J");
    expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]|\u202e|^\s*#99/mu);
  }
});

test("archive, reset, restore and delete lose nothing but what is purged, and reuse no id", async () => {
  const tasks = program();
  const list = await tasks.open();
  await list.plan([{ subject: "One" }, { subject: "Two" }]);
  await list.complete(2);
  expect((await tasks.json(["archive"])).archived).toEqual(["2"]);
  expect((await tasks.json(["add", "hunter2"])).task.id).toBe("3");
  expect((await tasks.run(["delete", "3", "--purge", "--json"])).stdout).not.toContain("hunter2");
  expect((await tasks.json(["reset"])).archived).toEqual(["1"]);
  expect(getIds(await tasks.json(["list", "--archived"]))).toEqual(["1", "2"]);
  expect((await tasks.run(["show", "2"])).stdout).toContain("completed (archived)");
  await tasks.run(["restore", "1"]);
  expect((await tasks.run(["delete", "1"])).stdout).toBe("Deleted #1 One\n");
  const { stdout } = await tasks.run(["log"]);
  expect(stdout).toMatch(/tester +restored +#1 +One\n.*deleted +#1 +One\n$/);
  expect(stdout).not.toContain("hunter2");
  expect((await list.create({ subject: "Four" })).id).toBe("4");
});

test("a claim that finds nothing names the tasks that cannot be read", async () => {
  const tasks = program();
  await (await tasks.open()).create({ subject: "One" });
  writeFileSync(path.join(tasks.folder, "1.json"), "{");

  const { code, stdout, stderr } = await tasks.run(["claim", "--json"]);
  expect([code, stderr]).toEqual([3, expect.stringMatching(/^warning: .*1\.json.*\n$/)]);
  expect(JSON.parse(stdout).warnings).toEqual([expect.stringContaining("1.json")]);
});

test("a damaged file is named, the rest goes on, and doctor fails while problems remain", async () => {
  const tasks = program();
  await (await tasks.open()).plan([{ subject: "One" }, { subject: "Two" }]);
  const [one, two] = [path.join(tasks.folder, "1.json"), path.join(tasks.folder, "2.json")];
  const whole = readFileSync(two, "utf8");
  writeFileSync(one, JSON.stringify({ ...JSON.parse(readFileSync(one, "utf8")), blocks: ["9"] }));
  writeFileSync(two, "{");

  const { code, stdout, stderr } = await tasks.run(["list", "--json"]);
  expect([code, stderr]).toEqual([0, expect.stringMatching(/^warning: .*2\.json.*\n$/)]);
  expect(JSON.parse(stdout)).toMatchObject({
    total: 1,
    warnings: [expect.stringContaining("2.json")],
  });
  expect(await tasks.json(["doctor"])).toMatchObject({ exit: 1, remaining: 2 });
  expect(await tasks.json(["doctor", "--fix"])).toMatchObject({ exit: 1, remaining: 1 });
  writeFileSync(two, whole);
  expect(await tasks.run(["doctor"])).toMatchObject({ code: 0, stdout: "No problems found.\n" });
});

test("hooks are added, listed and removed, and can block", async () => {
  const tasks = program();
  await tasks.run(["add", "One"]);
  const command = "grep -q One && echo 'Tests fail' >&2 && exit 2";
  await tasks.run(["hooks", "add", "TaskCompleted", command, "--timeout", "30s"]);
  await tasks.run(["hooks", "add", "TaskCreated", "exit 1"]);
  expect((await tasks.json(["hooks", "list"])).hooks).toEqual([
    { event: "TaskCompleted", command, timeoutMs: 30_000 },
    { event: "TaskCreated", command: "exit 1" },
  ]);
  expect(await tasks.run(["add", "Two"])).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/^warning:/),
  });
  expect((await tasks.json(["done", "1"])).error).toEqual({
    code: "hook_blocked",
    message: expect.stringContaining("Tests fail"),
  });
  expect((await tasks.json(["hooks", "remove", "TaskCompleted", "typo"])).exit).toBe(1);
  expect((await tasks.json(["hooks", "remove", "TaskCompleted"])).removed).toHaveLength(1);
  expect((await tasks.json(["done", "1"])).exit).toBe(0);
});

test("lists names each list with its progress, even beside one that cannot be read", async () => {
  const tasks = program();
  await tasks.run(["add", "One"]);
  await tasks.run(["add", "Other", "--list", "设计"]);
  await tasks.run(["done", "1", "--list", "设计"]);
  mkdirSync(path.join(tasks.dir, "broken"));
  writeFileSync(path.join(tasks.dir, "broken", "1.json"), "{");
  expect((await tasks.run(["lists"])).stdout).toBe(
    "  broken  0/0 done\n* demo    0/1 done · 1 ready\n  设计    1/1 done\n",
  );
});
