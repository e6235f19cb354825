import { execFileSync } from "node:child_process";
import { mkdirSync, renameSync } from "node:fs";
import path from "node:path";
import { missingForClaudeCode, runClaudeCode } from "@tasks/test-support/claude-code";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { scratchFolder } from "@tasks/test-support/scratch";
import { beforeEach, expect, test } from "vitest";
import { create, listAll, update } from "./client-steps.js";

beforeEach((context) => skipIfMissing(context, missingForClaudeCode()));

const bin = path.join(import.meta.dirname, "../../apps/cli/dist/bin.js");

/** A repository after `tasks setup claude-code`, with one task from before it. */
function setUp() {
  const [home, cwd] = [scratchFolder(), scratchFolder()];
  const env = { HOME: home, PATH: process.env.PATH };
  const run = (command, ...args) => execFileSync(command, args, { cwd, env, encoding: "utf8" });
  const tasks = (...words) => JSON.parse(run(process.execPath, bin, ...words, "--json"));
  run("git", "init", "-q");
  tasks("add", "Design the schema");
  tasks("setup", "claude-code");
  const play = (options) =>
    runClaudeCode({
      home,
      cwd,
      args: ["--allowedTools", "mcp__tasks"],
      ...options,
      env: { CLAUDE_CONFIG_DIR: undefined, ...options.env },
    });
  return { cwd, run, tasks, play };
}

const ours = (name, input = {}) => ({ name: `mcp__tasks__${name}`, input });
const textOf = (request) => JSON.stringify(request.messages);

test("the client has our tools and the primed context, on the terminal's list", async () => {
  const { tasks, play } = setUp();
  const { tools, results, requests } = await play({
    steps: [ours("TaskClaim"), create("From its own tool"), ours("TaskList"), listAll],
  });

  expect(tools).toEqual(expect.arrayContaining(["mcp__tasks__TaskCreate", "mcp__tasks__TaskPlan"]));
  expect(textOf(requests[0])).toContain("Ready:\\n#1 [pending] Design the schema");
  expect(results[0].text).toContain("Claimed task #1");
  for (const { text } of results.slice(2)) expect(text).toMatch(/Design the schema.*its own tool/s);
  const [claimed, created] = tasks("list").tasks;
  expect(textOf(requests[0])).toContain(`You are ${claimed.owner}.`);
  expect(created.subject).toBe("From its own tool");
});

test("so it does in a subfolder and a worktree, and in no other project", async () => {
  const { cwd, run, play } = setUp();
  const [subfolder, worktree] = [path.join(cwd, "src"), path.join(scratchFolder(), "worktree")];
  mkdirSync(subfolder);
  run("git", "-c", "user.name=t", "-c", "user.email=t@t", "commit", "-qm.", "--allow-empty");
  run("git", "worktree", "add", "-q", worktree);

  const seenFrom = async (folder) => {
    const { results, requests } = await play({ cwd: folder, steps: [ours("TaskList"), listAll] });
    const texts = [textOf(requests[0]), ...results.map(({ text }) => text)];
    return texts.map((text) => text.includes("Design the schema"));
  };
  expect(await seenFrom(subfolder)).toEqual([true, true, true]);
  expect(await seenFrom(worktree)).toEqual([true, true, true]);
  expect(await seenFrom(scratchFolder())).toEqual([false, false, false]);
});

test("after a move, the first session repairs the set-up and the next has our tools", async () => {
  const { cwd, play } = setUp();
  const moved = path.join(scratchFolder(), "moved");
  renameSync(cwd, moved);
  const first = await play({ cwd: moved, steps: [listAll] });
  expect(first.results[0].text).toContain("Design the schema");
  const { results } = await play({ cwd: moved, steps: [ours("TaskList")] });
  expect(results[0].text).toContain("Design the schema");
});

test("the model is primed again after a compaction, with the task that it holds", async () => {
  const { play } = setUp();
  let requestsSoFar = [];
  const { requests } = await play({
    steps: [
      ours("TaskClaim"),
      ({ requests }) => {
        requestsSoFar = requests;
      },
      { text: "Started" },
    ],
    async interactive(terminal) {
      await expect.poll(terminal.screen).toContain("Started");
      await terminal.type("/compact");
      await expect.poll(terminal.screen).toContain("Compacted");
      await terminal.type("and then?");
      await expect.poll(() => textOf(requestsSoFar.at(-1))).toContain("and then?");
    },
  });
  expect(textOf(requests.at(-1))).toContain("Yours:\\n#1 [in_progress] Design the schema");
});

test("after /clear, the task that the server claimed is still the model's own", async () => {
  const { play } = setUp();
  let primed = "";
  const keepRequest = ({ requests }) => {
    primed = textOf(requests[0]);
  };
  await play({
    steps: [ours("TaskClaim"), { text: "Started" }],
    subagents: [{ when: "once more", steps: [keepRequest] }],
    async interactive(terminal) {
      await expect.poll(terminal.screen).toContain("Started");
      await terminal.type("/clear");
      await terminal.type("once more");
      await expect.poll(() => primed).toContain("once more");
    },
  });
  expect(primed).not.toContain("Started");
  expect(primed).toContain("Yours:\\n#1 [in_progress] Design the schema");
});

test("the model is reminded after ten turns without the list, and after ten more", async () => {
  const { play } = setUp();
  const { requests } = await play({
    env: { CLAUDE_CODE_ENABLE_TODO_TOOLS: undefined },
    steps: [ours("TaskClaim"), ...Array(21).fill(ours("TaskGet", { taskId: "1" }))],
  });
  const reminders = requests.map(
    (request) => textOf(request).split("#1. [in_progress] Design the schema").length - 1,
  );
  // Request n follows n turns, of which the first used the list.
  expect([reminders.indexOf(1), reminders.indexOf(2), reminders.at(-1)]).toEqual([11, 21, 2]);
});

test("a guard that the client deletes is back before its next turn", async () => {
  const { play } = setUp();
  const { results } = await play({
    steps: [update("2", { status: "deleted" }), { name: "TaskGet", input: { taskId: "3" } }],
  });
  expect(results.map(({ text }) => text)).toEqual([
    "Updated task #2 deleted",
    expect.stringContaining("Keep this list"),
  ]);
});
