import { readFileSync, writeFileSync } from "node:fs";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
import { MergeQueue } from "../src/merge-queue/merge-queue.js";
import { independent, project, setting } from "./setting.js";

const waitFor = (condition: string) => `until ${condition}; do sleep 0.02; done`;
const lines = (file: string) => readFileSync(file, "utf8").trim().split("\n");

test("a queued task frees its slot, and checks run at once, each on the work ahead of it", async () => {
  const { work, git } = await project(3);
  const marks = scratchFolder();
  const check = `echo $TASK_ID $(ls *.txt) > ${marks}/$TASK_ID; echo $TASK_SLOT >> ${marks}/slots; ${waitFor(`test -f ${marks}/3`)}`;
  const { completed, time } = await work("touch $TASK_ID.txt", { check, checkJobs: 3 });
  expect(completed).toEqual(["1", "2", "3"]);
  expect(lines(`${marks}/3`)).toEqual(["3 1.txt 2.txt 3.txt shared.txt"]);
  expect(new Set(lines(`${marks}/slots`)).size).toBe(3);
  expect(git("log", "--first-parent", "--format=%s", "main..tasks/demo")).toMatch(
    /^Task 3\nTask 2\nTask 1$/,
  );
  expect(time.checksMs).toBeGreaterThan(0);
});

test("one check covers the tasks that wait, and a failed batch is bisected", async () => {
  const { work, landed, events } = await project(9);
  const marks = scratchFolder();
  const check = `${waitFor(`test -f ${marks}/go`)}; echo "$TASK_IDS" >> ${marks}/checks; test ! -f 6.txt`;
  const working = work("touch $TASK_ID.txt", { check, checkJobs: 1, batch: 8 });
  await expect
    .poll(() => events.filter((event) => event.kind === "step" && event.step === "merge"))
    .toHaveLength(9);
  writeFileSync(`${marks}/go`, "");
  expect((await working).failures).toMatchObject([{ id: "6", failsOnBase: undefined }]);
  expect(lines(`${marks}/checks`).slice(0, 6)).toEqual([
    "1",
    "2 3 4 5 6 7 8 9",
    "2 3 4 5",
    "6 7 8 9",
    "6 7",
    "6",
  ]);
  expect(landed()).toHaveLength(9);
});

test("two workers on one branch land every good task once, with a check that needs a fixed port", async () => {
  const { work, open, git, sh } = await project(9);
  const marks = scratchFolder();
  // 3 is bad, 4 and 5 break together, 6 and 7 edit one line, and the first check of 8 is flaky.
  const command =
    "case $TASK_ID in 6 | 7) echo $TASK_ID >> shared.txt;; *) touch $TASK_ID.txt;; esac";
  // Like a port, the lock is free once its check has been killed.
  const check = `exec 9>${marks}/port; perl -e 'open F, ">&=9"; flock F, 6 or exit 1' || exit 9
    sleep 0.05
    test ! -f 3.txt && ! { test -f 4.txt && test -f 5.txt; } || exit 1
    test $TASK_ID != 8 || ! mkdir ${marks}/flaked || exit 1
    git rev-parse HEAD^{tree} >> ${marks}/passed`;
  const options = { check, concurrency: 3, retries: 1 };
  await work("true", { label: "none" });
  const summaries = await Promise.all([
    work(command, options),
    work(command, { ...options, list: await open() }),
  ]);

  const failures = summaries.flatMap((summary) => summary.failures);
  expect(
    failures
      .map(({ id }) => id)
      .sort()
      .join(),
  ).toMatch(/^3,[45]$/);
  for (const { cause } of failures) expect(cause).toBe("The check failed. Exit code 1");
  expect(git("rev-list", "--count", "--first-parent", "main..tasks/demo")).toBe("7");
  const tips = sh("git log --walk-reflogs --format=%T tasks/demo").split("\n").slice(0, -1);
  expect(lines(`${marks}/passed`)).toEqual(expect.arrayContaining(tips));
}, 120_000);

test("a check that hangs is ended by the time limit, and the tasks behind it land", async () => {
  const { work } = await project(3);
  const summary = await work("touch $TASK_ID.txt", {
    check: "test ! -f 1.txt || sleep 60",
    timeoutMs: 1500,
  });
  expect(summary).toMatchObject({
    completed: ["2", "3"],
    failures: [{ cause: expect.stringContaining("Timed out") }],
  });
  expect(summary.keptBranches).toHaveLength(1);
});

test.for(["merge", "check", "hook"])(
  "an error in one entry's %s leaves the others in the queue",
  async (step) => {
    let tip = "";
    const failIn = (name: string, work?: string) => {
      if (name === step && work === "b") throw new Error("Broken");
    };
    const queue = new MergeQueue<string>(
      {
        getTip: async () => tip,
        merge: async (work, onto) =>
          failIn("merge", work) ?? { kind: "merged", commit: onto + work },
        check: async ([work]) => void failIn("check", work),
        beforeLand: async (work) => void failIn("hook", work),
        async advance(_, to) {
          tip = to;
          return true;
        },
      },
      3,
      1,
    );
    const { signal } = new AbortController();
    const results = await Promise.allSettled(
      [..."abc"].map((work) => queue.submit({ work, signal })),
    );
    expect([tip, results[1]]).toMatchObject(["ac", { reason: { message: "Broken" } }]);
  },
);

test("among tasks of one priority, the longest chain starts first", async () => {
  const { work } = await setting([
    ...independent(2),
    { key: "a", subject: "A" },
    { key: "b", subject: "B", blockedBy: ["a"] },
    { subject: "C", blockedBy: ["b"] },
    { subject: "Urgent", priority: 1 },
  ]);
  expect((await work(() => {})).completed).toEqual(["6", "3", "4", "1", "2", "5"]);
});
