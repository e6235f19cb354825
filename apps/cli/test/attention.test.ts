import { describePhase } from "@tasks/worker";
import { expect, test } from "vitest";
import { formatPhase } from "../src/tasks/job.js";
import { program } from "./program.js";

/** A list in which this process acts as the worker. */
async function withWorker(...subjects: string[]) {
  const tasks = program();
  const list = await tasks.open({ agent: "worker", oneShot: false });
  await list.plan(subjects.map((subject) => ({ subject })));
  const print = async (...argv: string[]) => (await tasks.run(argv)).stdout;
  return { tasks, list, print };
}

test("a question waits on its task, and only a person answers it", async () => {
  const { tasks, print } = await withWorker("Write the API");
  expect(await tasks.json(["answer", "1", "Yes"])).toMatchObject({
    exit: 1,
    error: { code: "not_waiting" },
  });
  const asked = await tasks.json(["ask", "1", "REST?\n\x1b[2JOr GraphQL?", "--as", "alice"]);
  expect(asked.task).toMatchObject({ attention: "question" });
  const shown = await print("show", "1");
  expect(shown).toMatch(/Question\n {2}│ REST\?\n {2}│ .*Or GraphQL\?/);
  expect(shown + (await print())).not.toContain("\x1b");

  const insideRun = { env: { TASKS_INSIDE_RUN: "1" } };
  for (const argv of [
    ["answer", "1", "REST"],
    ["update", "1", "--unhold"],
    ["done", "1", "--force"],
  ]) {
    expect((await tasks.json(argv, insideRun)).error.code).toBe("needs_person");
  }
  expect((await tasks.json(["answer", "1", "REST"])).task.hold).toBeUndefined();
  expect(await print("inbox", "--as", "alice")).toMatch(
    /tester answered your question on #1 Write the API\n {2}│ REST\n$/,
  );
});

test("bare tasks opens with what needs a person, and the command for each", async () => {
  const { tasks, list, print } = await withWorker("Held", "Broken", "Checked", "Unclear", "Fine");
  await list.update(1, { hold: "Needs a key" });
  for (const [id, holdKind] of [
    [2, "failed"],
    [3, "review"],
  ] as const) {
    await list.claim({ id, supervised: true });
    const job = { phase: "check", attempt: 1 };
    await list.saveJob(id, { job, status: "pending", hold: `A ${holdKind} reason`, holdKind });
  }
  await list.ask(4, "Which one?");
  expect((await print()).split("\n\n")[0]?.split("\n")).toEqual([
    "Needs you (4)",
    "question #4 Unclear",
    "  │ Which one?",
    "  tasks answer 4 TEXT",
    "review #3 Checked",
    "  │ A review reason",
    "  tasks diff 3 · tasks approve 3",
    "failed #2 Broken",
    "  │ A failed reason",
    "  tasks show 2 · tasks work --unhold 2",
    "on hold #1 Held",
    "  │ Needs a key",
    "  tasks update 1 --unhold",
  ]);
  expect((await tasks.json(["list", "--attention"])).tasks).toMatchObject(
    ["hold", "failed", "review", "question"].map((attention) => ({ attention })),
  );
  expect((await tasks.json(["list", "--stage", "ready"])).tasks).toMatchObject([{ id: "5" }]);
});

test("show and watch tell the worker's phases apart, and say what landed", async () => {
  const { tasks, list, print } = await withWorker("Write the API", "Check the docs");
  const { output, ended } = tasks.start(["watch", "--until-done"]);
  await list.claim({ id: 1, supervised: true });
  const phases = { execute: "running", queued: "queued to merge", check: "being checked" };
  for (const [phase, name] of Object.entries(phases)) {
    await list.saveJob(1, { job: { phase, attempt: 2 } });
    await expect.poll(() => output.stdout).toContain(`worker · ${name} (try 2)`);
  }
  expect(await print("show", "1")).toMatch(/Phase +being checked \(try 2\)/);

  const commit = "0123456789abcdef0123456789abcdef01234567";
  const usage = { inputTokens: 12_000, outputTokens: 400, costUsd: 0.314 };
  const done = { phase: "done", attempt: 1 };
  await list.saveJob(1, { job: { ...done, commit, usage }, status: "completed" });
  await list.claim({ id: 2, supervised: true });
  await list.saveJob(2, { job: { ...done, unchanged: true }, status: "completed" });
  expect(await print("show", "1")).toMatch(
    /Commit +0123456789a\w+\n +Usage +12,400 tokens, \$0\.31/,
  );
  expect(await print("show", "2")).toContain("no file changed");
  const { stdout } = await ended;
  expect(stdout).toContain(
    "#1 [completed] Write the API · worker · 0123456 · 12,400 tokens, $0.31",
  );
  expect(stdout).toContain("#2 [completed] Check the docs · worker · no file changed");
});

test("the CLI names each phase, and a pause, as the worker and the board do", async () => {
  const { list } = await withWorker("Write the API");
  await list.claim({ id: 1, supervised: true });
  const phases = ["workspace", "prepare", "execute", "commit", "review", "queued", "check"];
  const paused = { phase: "execute", notBefore: Date.now() + 3_600_000 };
  for (const fields of [...phases.map((phase) => ({ phase })), paused]) {
    const job = { ...fields, attempt: 1, counters: {} };
    await list.saveJob(1, { job });
    const task = (await list.get(1)) ?? expect.unreachable();
    expect(formatPhase(task)).toBe(describePhase(task) ?? expect.unreachable());
  }
});
