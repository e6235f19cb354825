import type { OpenOptions } from "@tasks/core";
import { expect, test } from "vitest";
import { diffTask, getReport, planTasks } from "../src/index.js";
import { readFinalVerdict } from "../src/prompts/final-review.js";
import { fastClock, project, type ScriptedTurn, scriptedAgent } from "./setting.js";

const gap = '```json\n[{ "subject": "Write the docs", "description": "In docs.md" }]\n```';
const met = "All there.\n\n**Title:** Add a dark theme\n\nIt follows the system.\nTASK COMPLETE";

/** The plan #1 with the task #2. `review` plays each final review. */
async function plan(review: (turn: ScriptedTurn) => unknown, listOptions: OpenOptions = {}) {
  const here = await project(0, listOptions);
  await here.list.plan([
    { key: "plan", subject: "Dark", description: "Code and docs", isPlan: true, cwd: here.cwd },
    { subject: "Write the code", parent: "plan" },
  ]);
  const executor = scriptedAgent((turn) => {
    if (turn.id === "1") return review(turn);
    turn.sh(`echo line-${turn.id} > f${turn.id}`);
    return `Wrote f${turn.id}. Beware of print.\nTASK COMPLETE`;
  });
  const reviews = () => executor.turns.filter(({ id }) => id === "1");
  return { ...here, executor, reviews };
}

test("a plan that leaves part of its goal undone gets the missing subtask, and then a title", async () => {
  const here = await plan(({ sh, turn }) => {
    sh("echo stray > stray.txt");
    return turn === 1 ? gap : met;
  });
  expect((await here.work(here.executor)).completed).toEqual(["2", "3", "1"]);
  expect(await here.task(3)).toMatchObject({ subject: "Write the docs", parent: "1" });
  expect(here.reviews()[1]?.prompt).toMatch(/Code and docs.*\+line-2.*\+line-3/s);
  expect(here.landed("tasks/1-dark")).toEqual(["f2", "f3", "shared.txt"]);

  here.commit("later.txt", "The user's own\n");
  const { files } = await diffTask({ list: here.list, id: 1 });
  expect(files.map(({ path }) => path)).toEqual(["f2", "f3"]);
  expect(await getReport({ list: here.list })).toMatchObject({
    missing: [],
    landed: [{ id: "2", plan: "1", result: "Wrote f2. Beware of print." }, {}, {}],
    plans: [
      {
        ...{ id: "1", title: "Add a dark theme", summary: "It follows the system." },
        ...{ branch: "tasks/1-dark", completed: ["2", "3"], remaining: [], isMerged: false },
      },
    ],
  });
});

test("after two rounds with gaps the plan waits for the person, and goes on with the answer", async () => {
  const here = await plan(({ turn }) => (turn < 3 ? gap : met));
  expect(await here.work(here.executor)).toMatchObject({ completed: ["2", "3"], waiting: ["1"] });
  expect((await here.task(4)).stage).toBe("blocked");
  await here.list.answer(1, "Yes, but briefly");
  expect((await here.work(here.executor)).completed).toEqual(["4", "1"]);
  expect(here.executor.turns.find(({ id }) => id === "4")?.prompt).toContain("but briefly");
});

test("a review with no verdict completes nothing, and one at a usage limit is waited out", async () => {
  const limit = { is_error: true, result: "API Error: 529 Overloaded" };
  const here = await plan(({ turn }) => ["Looks fine, I think", limit, met][turn - 1]);
  expect((await here.work(here.executor)).failures).toMatchObject([
    { id: "1", cause: expect.stringContaining("gave no verdict") },
  ]);
  const { completed } = await here.work(here.executor, { unhold: [1], clock: fastClock() });
  expect([completed, here.hasSeen("paused")]).toEqual([["1"], true]);
});

test("a goal that is changed after its review is reviewed again", async () => {
  const here = await plan(() => met);
  await here.work(here.executor);
  await here.list.update(1, { description: "And print", status: "pending", owner: "" });
  expect((await here.work(here.executor)).completed).toEqual(["1"]);
  expect(here.reviews().map(({ prompt }) => prompt.includes("And print"))).toEqual([false, true]);
});

test("a note that a person adds during the review, or after it, is reviewed too", async () => {
  const onCompleted = async () => {
    if (here.reviews().length === 2) await here.list.note(1, "So do charts");
  };
  const here = await plan(
    async ({ turn }) => {
      if (turn === 1) await here.list.note(1, "Print stays light");
      return met;
    },
    { hooks: { TaskCompleted: onCompleted } },
  );
  expect((await here.work(here.executor)).completed).toEqual(["2", "1"]);
  const countNotes = ({ prompt }: ScriptedTurn) => prompt.match(/stays light|do charts/g)?.length;
  expect(here.reviews().map(countNotes)).toEqual([undefined, 1, 2]);
});

test("a plan that is done in the checkout has no review", async () => {
  const here = await plan(() => met);
  const { completed } = await here.work(here.executor, { worktree: false, check: "true" });
  expect([completed, here.reviews()]).toEqual([["2", "1"], []]);
});

test("a plan is not completed on a branch that has lost a subtask's work", async () => {
  const here = await plan(({ turn }) => {
    if (turn === 1) here.git("branch", "-D", "tasks/1-dark");
    return met;
  });
  const obstacles = [{ id: "1", reason: expect.stringContaining("The work of #2 is not here") }];
  expect(await here.work(here.executor)).toMatchObject({ completed: ["2"], obstacles });
  expect(await here.work(here.executor)).toMatchObject({ completed: [], obstacles });
  await here.list.update(2, { status: "pending", owner: "" });
  expect((await here.work(here.executor)).completed).toEqual(["2", "1"]);
  expect(here.landed("tasks/1-dark")).toEqual(["f2", "shared.txt"]);
});

test("a plan's base does not become another integration branch, or one without its work", async () => {
  const here = await plan(() => met);
  await here.list.create({ subject: "Loose" });
  await here.work(here.executor);
  here.sh("git branch older; git merge -q tasks/1-dark; git switch -q tasks/demo");
  for (const move of ["git merge -q --no-edit main", "git switch -q older"]) {
    here.sh(move);
    await here.list.create({ subject: "More", parent: 1 });
    expect((await here.work(here.executor, { plan: 1 })).completed).toContain("1");
    here.sh("git branch -f main tasks/1-dark");
  }
  expect(here.landed("tasks/1-dark")).toEqual(["f2", "f4", "f5", "shared.txt"]);
});

test("gaps that cannot be read complete nothing, whatever the last line says", async () => {
  const answer =
    '```json\n[{ "subject": "Write the docs", "blockedBy": ["2"] }]\n```\nTASK COMPLETE';
  for (const each of [answer, `Title: Dark\n${answer}`, answer.replace("json", "")])
    expect(await readFinalVerdict(each)).toMatchObject({ kind: "no_verdict" });
});

test("the planner waits out a limit", async () => {
  const { list, runtime, cwd } = await project(0);
  const limit = { is_error: true, result: "API Error: 529 Overloaded" };
  const { agent } = scriptedAgent(({ turn }) => (turn === 1 ? limit : gap));
  const events: string[] = [];
  const { created } = await planTasks({
    ...{ list, runtime, cwd, agent, goal: "Docs", clock: fastClock() },
    review: async () => "accept",
    onEvent: ({ kind }) => events.push(kind),
  });
  expect(events).toContain("paused");
  expect(created).toMatchObject([{ subject: "Write the docs", plan: "1" }]);
});
