import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { missingForClaudeCode, runWithClaudeCode } from "@tasks/test-support/claude-code";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { beforeEach, describe, expect, test } from "vitest";
import { bin } from "./program.js";
import { planned } from "./work-setting.js";

const diamond = [
  { key: "top", subject: "Top" },
  { key: "left", subject: "Left", blockedBy: ["top"] },
  { key: "right", subject: "Right", blockedBy: ["top"] },
  { subject: "Bottom", blockedBy: ["left", "right"] },
];

/** Left and Right meet, so both change the same line. Bottom is broken until it is told so. */
const doTask = `if grep -q '^<<<<<<<' shared.txt; then sed -i '/^[<=>]\\{7\\}/d' shared.txt; exit; fi
if test -e broken; then rm broken; exit; fi
case $TASK_SUBJECT in
  Left | Right)
    touch "$MARKS/$TASK_SUBJECT"
    until test -f "$MARKS/Left" && test -f "$MARKS/Right"; do sleep 0.05; done;;
  Bottom) touch broken;;
esac
echo "$TASK_SUBJECT" >> shared.txt`;
const check = "test ! -e broken || { echo It is broken; exit 1; }";

async function diamondInRepository() {
  const tasks = await planned(diamond);
  const { git, list } = tasks;
  tasks.makeRepository();
  const checkout = () => [git("rev-parse", "HEAD"), git("status", "--porcelain", "--branch")];
  const before = checkout();

  async function expectMerged(summary: { completed: string[]; keptBranches: string[] }) {
    expect(summary).toMatchObject({ failures: [], unchecked: [], branch: "tasks/demo" });
    expect(git("show", "tasks/demo:shared.txt")).toMatch(
      /^start\nTop\n(Left\nRight|Right\nLeft)\nBottom$/,
    );
    expect(git("diff", "--name-only", "main", "tasks/demo")).toBe("shared.txt");
    const notes = (await list.list()).tasks.flatMap((task) => task.notes.map(({ text }) => text));
    expect(notes.filter((note) => note.startsWith("Attempt"))).toEqual([
      expect.stringContaining("Merge conflict"),
      expect.stringContaining("It is broken"),
    ]);
    expect(summary.keptBranches).toEqual([]);
    expect(checkout()).toEqual(before);
  }
  return { ...tasks, expectMerged };
}

describe("an ACP agent", () => {
  const agent = `node ${fileURLToPath(new URL("fixtures/working-agent.mjs", import.meta.url))}`;

  test("takes a diamond to a merged branch, past a conflict and a failed check", async () => {
    const { json, expectMerged } = await diamondInRepository();
    const words = ["work", "-j", "2", "--acp", agent, "--allow", "edit", "--check", check];
    await expectMerged(await json(words, { env: { WORK: doTask } }));
  });

  test("adds a follow-up task through the tools, which the same worker picks up", async () => {
    const { json, list } = await planned([{ subject: "First" }]);
    const TOOL_CALLS = JSON.stringify({
      1: { name: "TaskCreate", arguments: { subject: "Follow up", blockedBy: ["1"] } },
      2: { name: "TaskUpdate", arguments: { taskId: "2", status: "completed" } },
    });
    const words = ["work", "--acp", agent, "--allow", "edit"];
    const summary = await json(words, { env: { WORK: "true", TOOL_CALLS } });
    expect(summary).toMatchObject({ completed: ["1", "2"], unchecked: [] });
    expect((await list.get(2))?.result).toMatch(/worker|supervisor/);
  });

  test("that may not edit is stopped, with no task on hold and the command that allows it", async () => {
    const { run, list } = await planned([{ subject: "A" }, { subject: "B" }]);
    const { code, stdout } = await run(["work", "--acp", agent], { env: { NEVER_GIVE_UP: "1" } });
    expect(code).toBe(1);
    expect(stdout).toContain("0 completed · 1 failed · 1 left");
    expect(stdout).toContain(`To let it edit:  tasks work --acp '${agent}' --allow edit\n`);
    expect(await list.counts()).toMatchObject({ ready: 2 });
  });
});

describe("the real Claude Code client", () => {
  beforeEach((context) => skipIfMissing(context, missingForClaudeCode()));

  type Scripts = Parameters<typeof runWithClaudeCode>[1]["scripts"];
  async function work(
    tasks: Awaited<ReturnType<typeof planned>>,
    words: string[],
    scripts: Scripts,
  ) {
    const { cwd, home, marks } = tasks;
    const command = ["node", bin, "work", "--json", "--agent", "claude", ...words];
    const env = { TASKS_LIST: "demo", MARKS: marks };
    const outcome = await runWithClaudeCode(command, { cwd, home, env, scripts });
    return { ...outcome, summary: JSON.parse(outcome.stdout) };
  }

  test("takes a diamond to a merged branch, past a conflict and a failed check", async () => {
    const tasks = await diamondInRepository();
    const turn = [
      { name: "Bash", input: { command: doTask } },
      { text: "Appended a line\nTASK COMPLETE" },
    ];
    const steps = [...turn, ...turn];
    const complete = {
      name: "mcp__tasks__TaskUpdate",
      input: { taskId: "1", status: "completed", result: "Recorded", note: "From the agent" },
    };
    const { summary, conversations } = await work(
      tasks,
      ["-j", "2", "--check", check, "--", "--allowedTools", "Bash"],
      [
        { when: "Do task #1", steps: [complete, ...steps] },
        { when: "Do task", steps },
      ],
    );
    await tasks.expectMerged(summary);
    expect(summary.tokens).toBeGreaterThan(0);
    expect(await tasks.list.get(1)).toMatchObject({ result: "Recorded", notes: [{}] });
    expect((await tasks.list.get(4))?.result).toBe("Appended a line");
    expect(conversations[1]?.prompt).toContain("Recorded");
    // Each repair is a second prompt in the session that did the work.
    expect(conversations).toHaveLength(4);
    expect(conversations.at(-1)?.prompts[1]).toContain("It is broken");
  }, 180_000);

  test("gets no permission that the user did not give, and its own hold is lifted", async () => {
    const { cwd, home, list } = await planned([{ subject: "Write a file" }, { subject: "More" }]);
    const steps = [
      { name: "mcp__tasks__TaskUpdate", input: { taskId: "1", hold: "I may not write" } },
      { name: "Write", input: { file_path: `${cwd}/new.txt`, content: "x" } },
      // The model never answers again, so only the worker can end the run.
      () => new Promise(() => {}),
    ];
    const words = ["work", "--agent", "claude", "--", "--model", "sonnet"];
    const { exitCode, stdout, conversations } = await runWithClaudeCode(["node", bin, ...words], {
      ...{ cwd, home, env: { TASKS_LIST: "demo" } },
      scripts: [{ when: "Do task", steps }],
    });
    expect([exitCode, conversations.length, readdirSync(cwd)]).toEqual([1, 1, []]);
    expect(stdout).toContain("tasks work --agent claude --allow edit -- --model sonnet\n");
    expect(await list.counts()).toMatchObject({ ready: 2 });
  });

  test("that is out of credit stops the worker, and no task is put on hold", async () => {
    const tasks = await planned(["A", "B", "C", "D", "E"].map((subject) => ({ subject })));
    const steps = [{ apiError: { status: 400, message: "Credit balance is too low" } }];
    const { summary, exitCode } = await work(
      tasks,
      ["--retries", "0"],
      [{ when: "Do task", steps }],
    );
    expect([exitCode, summary.stopped.reason, summary.failed.length]).toEqual([1, "failing", 1]);
    expect(await tasks.list.counts()).toMatchObject({ ready: 5 });
  });
});
