import { readFileSync } from "node:fs";
import { scratchFolder } from "@tasks/test-support/scratch";
import { describe, expect, test } from "vitest";
import { approveTasks, diffTask, getReport, rejectTask, revertTask } from "../src/index.js";
import { fastClock, gate, independent, project, scriptedAgent, setting } from "./setting.js";

/** An agent that asks on its first turn at task 1, with a file half written. */
function askingAgent({ open, task }: Pick<Awaited<ReturnType<typeof setting>>, "open" | "task">) {
  return scriptedAgent(async ({ id, turn, sh }) => {
    sh(`echo turn ${turn} >> ${id}.txt`);
    if (id !== "1" || turn > 1) return undefined;
    await (await open({ agent: (await task(1)).owner, asAgent: true })).ask(1, "Which port?");
    return "I have asked";
  });
}

describe("questions", () => {
  test("a task waits for its answer with its work, and other tasks go on", async () => {
    const here = await project(2);
    const { work, list, git } = here;
    const executor = askingAgent(here);
    expect(await work(executor)).toMatchObject({ completed: ["2"], failed: [], waiting: ["1"] });
    expect((await diffTask({ list, id: 1 })).diff).toContain("+turn 1");
    await list.answer(1, "8080");
    expect((await work(executor)).completed).toEqual(["1"]);
    expect(executor.turns.at(-1)?.prompt).toContain("8080");
    expect(git("show", "tasks/demo:1.txt")).toBe("turn 1\nturn 2");
  });

  test("in a shared folder a question stops new starts, and a waiting worker goes on with the answer", async () => {
    const here = await setting(independent(2));
    const executor = askingAgent(here);
    expect(await here.work(executor)).toMatchObject({ completed: [], waiting: ["1"] });
    const working = here.work(executor, { waitForPerson: true });
    await expect.poll(() => here.hasSeen("waiting")).toBe(true);
    await here.list.answer(1, "8080");
    expect((await working).completed).toEqual(["1", "2"]);
  });

  test.for(["execute", "check"])(
    "a note that comes during %s reaches the agent before its work lands",
    async (step) => {
      // The person goes by the same name as the worker.
      const { work, open, git } = await project(1, { agent: "dev" });
      const [alice, marks] = [await open({ agent: "dev" }), scratchFolder()];
      const note = () => alice.note(1, "Use TLS");
      const executor = scriptedAgent(async ({ turn, prompt, sh }) => {
        if (step === "execute" && turn === 1) await note();
        sh(`echo ${prompt.includes("Use TLS") ? "https" : "http"} > url.txt`);
      });
      const check = `touch ${marks}/checking; until test -f ${marks}/go; do sleep 0.02; done`;
      const working = work(executor, { check });
      await expect.poll(() => readFileSync(`${marks}/checking`, "utf8")).toBe("");
      if (step === "check") await note();
      executor.turns[0]?.sh(`touch ${marks}/go`);
      await working;
      expect([
        git("show", "tasks/demo:url.txt"),
        git("rev-list", "--count", "main..tasks/demo"),
      ]).toEqual(["https", "1"]);
    },
  );
});

describe("review", () => {
  test("only what was approved lands, whatever a later worker's options", async () => {
    const { work, list, landed, task } = await project();
    const executor = scriptedAgent(({ turn, sh }) => void sh(`echo ${turn} > a.txt`));
    expect(await work(executor, { review: true })).toMatchObject({ completed: [], waiting: ["1"] });
    const first = await diffTask({ list, id: 1 });
    expect((await work(executor, { unhold: [1] })).waiting).toEqual(["1"]);
    expect((await work(executor, { unhold: [1], worktree: false })).completed).toEqual([]);

    await work(executor);
    await rejectTask({ list, id: 1, reason: "Say two" });
    expect((await work(executor)).waiting).toEqual(["1"]);
    expect(executor.turns[1]?.prompt).toContain("Say two");
    await expect(approveTasks({ list, ids: [1], heads: { 1: first.head } })).rejects.toMatchObject({
      code: "conflict",
    });
    expect(landed()).toEqual(["shared.txt"]);

    await approveTasks({ list, ids: [1] });
    expect((await work(executor)).completed).toEqual(["1"]);
    expect([executor.turns.length, (await task(1)).commit]).toEqual([2, expect.any(String)]);
    expect((await diffTask({ list, id: 1 })).diff).toContain("+2");
  });

  test("approved work that conflicts is reviewed again if its repair has other lines", async () => {
    const { work, list } = await project(2);
    const executor = scriptedAgent(
      ({ id, turn, sh }) =>
        void sh(turn === 1 ? `echo ${id} >> shared.txt` : "echo both > shared.txt"),
    );
    await work(executor, { review: true });
    await approveTasks({ list, ids: [1, 2] });
    expect(await work(executor)).toMatchObject({ completed: ["1"], waiting: ["2"] });
  });

  test("a forced completion does not land unapproved work", async () => {
    const { work, open, landed } = await project();
    const alice = await open({ agent: "alice" });
    const executor = scriptedAgent(async ({ sh }) => {
      sh("touch a.txt");
      await alice.complete(1, { force: true });
    });
    expect(await work(executor, { review: true })).toMatchObject({
      unchecked: ["1"],
      keptBranches: [expect.any(String)],
    });
    expect(landed()).toEqual(["shared.txt"]);
  });

  test("a reviewing agent's objections go back a bounded number of times, and silence is no approval", async () => {
    const { work, landed, task } = await project(3);
    const executor = scriptedAgent(({ id, turn, sh }) => void sh(`echo v${turn} > ${id}.txt`));
    const reviewer = scriptedAgent(({ id, prompt, sh }) => {
      sh("touch by-reviewer.txt");
      if (id === "3") return "Looks fine, I suppose";
      return id === "1" && prompt.includes("+v2")
        ? "REVIEW: APPROVE"
        : "Try harder\nREVIEW: REJECT";
    });
    expect(await work(executor, { reviewer })).toMatchObject({
      completed: ["1"],
      failed: ["2"],
      waiting: ["3"],
    });
    expect(executor.turns.filter(({ id }) => id === "2")).toHaveLength(4);
    expect(executor.turns.find(({ turn }) => turn === 2)?.prompt).toContain("Try harder");
    expect([landed(), (await task(1)).usage?.inputTokens]).toEqual([["1.txt", "shared.txt"], 360]);
  });

  test("a reviewer that keeps failing on one task, while it serves others, has given no verdict", async () => {
    const { work } = await project(4);
    const reviewer = scriptedAgent(({ id }) =>
      id === "1"
        ? { is_error: true, api_error_status: 500, result: "Server error" }
        : "REVIEW: APPROVE",
    );
    expect(
      await work("touch $TASK_ID", { reviewer, clock: fastClock(), concurrency: 2 }),
    ).toMatchObject({ waiting: ["1"], remaining: ["1"] });
    expect(reviewer.turns.length).toBeLessThan(30);
  });

  test("a worker at its limit on tasks still waits for the review of those that it took", async () => {
    const { work, list, hasSeen } = await project(2);
    const working = work("touch $TASK_ID", { review: true, waitForPerson: true, maxTasks: 1 });
    await expect.poll(() => hasSeen("waiting")).toBe(true);
    await approveTasks({ list, ids: [1] });
    expect(await working).toMatchObject({ completed: ["1"], stopped: { reason: "cap" } });
  });

  test("the diff of a running task shows its files as they are", async () => {
    const { work, list } = await project();
    const [written, seen] = [gate(), gate()];
    const executor = scriptedAgent(({ sh }) => {
      sh("mv shared.txt renamed.txt; printf '\\0' > image.bin");
      written.open();
      return seen.opened;
    });
    const working = work(executor);
    await written.opened;
    expect((await diffTask({ list, id: 1 })).files).toMatchObject([
      { path: "image.bin", binary: true },
      { path: "renamed.txt", oldPath: "shared.txt" },
    ]);
    expect(executor.turns[0]?.sh("git diff --cached --name-only")).toBe("");
    seen.open();
    await working;
  });
});

describe("afterwards", () => {
  test("a revert undoes a task if the check allows it, and names its dependents", async () => {
    const { work, list, runtime, landed, git } = await project(3);
    await list.update(3, { addBlockedBy: [2] });
    await list.create({ subject: "Edits 3", blockedBy: [3] });
    await list.update(1, { priority: 0 });
    await work("case $TASK_ID in 4) echo more >> 3.txt;; *) echo one > $TASK_ID.txt;; esac", {
      check: "test -f 1.txt",
    });
    const tip = git("rev-parse", "tasks/demo");
    await expect(revertTask({ list, runtime, id: 1 })).rejects.toThrow("check fails");
    await expect(revertTask({ list, runtime, id: 3 })).rejects.toThrow(
      "conflicts with undoing it, in 3.txt",
    );
    expect(git("rev-parse", "tasks/demo")).toBe(tip);

    expect(await revertTask({ list, runtime, id: 2 })).toMatchObject({
      task: { stage: "on_hold" },
      dependents: ["3", "4"],
    });
    expect(landed()).toEqual(["1.txt", "3.txt", "shared.txt"]);
    expect((await work("touch again.txt", { unhold: [2] })).completed).toEqual(["2"]);
  });

  test("a reverted parent does its own work again, and its subtasks stay done", async () => {
    const { work, list, runtime, landed } = await project();
    const executor = scriptedAgent(async ({ id, turn, sh }) => {
      if (id === "1" && turn === 1) await list.create({ subject: "Part", parent: 1 });
      sh(`touch ${id}.txt`);
    });
    await work(executor);
    await revertTask({ list, runtime, id: 1 });
    expect((await work(executor, { unhold: [1] })).completed).toEqual(["1"]);
    expect(landed()).toEqual(["1.txt", "2.txt", "shared.txt"]);
  });

  test("a revert after a squash reaches the user's branch, and uses the check of the task's profile", async () => {
    const { work, list, runtime, sh, landed } = await project(2);
    await list.update(2, { labels: ["needed"] });
    await work("echo $TASK_ID > $TASK_ID.txt", {
      profiles: { needed: { check: "test -f 2.txt" } },
    });
    sh("git merge -q --squash tasks/demo; git commit -qm squash");
    await expect(revertTask({ list, runtime, id: 2 })).rejects.toThrow("check fails");
    await revertTask({ list, runtime, id: 1 });
    await work("true");
    sh("git merge -q tasks/demo");
    expect(landed("main")).toEqual(["2.txt", "shared.txt"]);
  });

  test("the report names work that a forced completion left unmerged", async () => {
    const { work, list } = await project();
    const { keptBranches } = await work("touch a.txt", { review: true });
    await list.complete(1, { force: true });
    expect((await getReport({ list })).landed).toMatchObject([{ unmerged: keptBranches[0] }]);
  });

  test("the report and the notifier tell what landed and what needs a person", async () => {
    const here = await project(4);
    const asking = askingAgent(here);
    const log = `${scratchFolder()}/log`;
    await here.list.update(4, { labels: ["idle"] });
    const options = {
      check: "test ! -f 3.txt",
      notify: `cat >> ${log}; exit 1`,
      profiles: { idle: { executor: { command: "true" } } },
    };
    await here.work(asking, options);
    expect(await getReport(here)).toMatchObject({
      ...{
        failed: ["3"],
        waiting: ["1"],
        branch: "tasks/demo",
        isMerged: false,
        worker: { state: "finished" },
      },
      landed: expect.arrayContaining([
        expect.objectContaining({ id: "2", size: { files: 1, additions: 1, deletions: 0 } }),
        expect.objectContaining({ id: "4", unchanged: true }),
      ]),
      usage: { inputTokens: 270 },
    });
    const sent = readFileSync(log, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(sent.map(({ event, task }) => `${event} ${task?.id}`).sort()).toEqual([
      "failed 3",
      "finished undefined",
      "question 1",
    ]);
  });
});
