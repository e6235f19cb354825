import { describe, expect, test } from "vitest";
import { createWorker } from "../src/index.js";
import { fastClock, gate, independent, project, scriptedAgent, setting } from "./setting.js";

const limit = { is_error: true, api_error_status: 429, result: "Usage limit reached" };
const outage = { is_error: true, api_error_status: 500, result: "Server error" };

describe("done means done", () => {
  test.for([
    ["a question", "Which database should I use?", "Which database"],
    ["an empty answer", "", "no answer"],
    ["the line in mid text", "I would say TASK COMPLETE, but the tests fail.", "the tests fail"],
  ])("%s gets one follow-up, and then the task is on hold", async ([, answer, hold]) => {
    const { work, task } = await setting(independent(1));
    const executor = scriptedAgent(() => answer);
    expect(await work(executor, { retries: 3 })).toMatchObject({ completed: [], failed: ["1"] });
    expect(executor.turns.map(({ prompt }) => prompt.includes("not marked as done"))).toEqual([
      false,
      true,
    ]);
    expect(await task(1)).toMatchObject({
      attention: "failed",
      hold: expect.stringContaining(hold as string),
    });
  });

  test("an agent that completes its task and then fails has not done it", async () => {
    const { work, open, task } = await setting(independent(1));
    const executor = scriptedAgent(async () => {
      await (await open({ agent: (await task(1)).owner, asAgent: true })).complete(1, {
        result: "All done",
      });
      return { terminal_reason: "hook_stopped", result: "TASK COMPLETE" };
    });
    expect((await work(executor, { retries: 0 })).failed).toEqual(["1"]);
    expect((await task(1)).result).toBeUndefined();
  });

  test("a function that gives its task up, or completes it, does not get past the check", async () => {
    const { work, task } = await setting(independent(2));
    const summary = await work(
      async ({ id }, { list }) => {
        await list.update(id, { status: "pending", owner: "" });
        if (id === "2") await list.complete(id);
      },
      { check: "false" },
    );
    expect(summary.failures).toMatchObject([
      { id: "1", kind: "incomplete", attempts: 1 },
      { id: "2", kind: "check", attempts: 2 },
    ]);
    expect((await task(1)).stage).toBe("on_hold");
  });

  test("it does not wait for its caller's task, even when that has a dependent", async () => {
    const { work, list } = await setting([
      { key: "a", subject: "Mine" },
      { subject: "Next", blockedBy: ["a"] },
    ]);
    await list.claim(1);
    expect(await work("true")).toMatchObject({ remaining: ["1", "2"], obstacles: [{ id: "1" }] });
  });

  test("tasks that split for ever stop the worker", async () => {
    const { work } = await setting(independent(1));
    const { stopped } = await work(({ id }, { list }) =>
      list.create({ subject: "Part", parent: id }),
    );
    expect(stopped?.message).toContain("split or blocked");
  });
});

describe("repair", () => {
  test("after a failed check the agent has its files, the failure and what landed meanwhile", async () => {
    const { work, landed, task } = await project(2);
    const executor = scriptedAgent(async ({ id, turn, sh }) => {
      if (id === "1" && turn === 1)
        await expect.poll(async () => (await task(2)).status).toBe("completed");
      sh(
        id === "2"
          ? "touch other.txt"
          : turn === 1
            ? "touch draft.txt"
            : "test -f other.txt; mv draft.txt final.txt",
      );
    });
    const check = "test ! -f draft.txt || { echo A draft is left; exit 1; }";
    expect(await work(executor, { concurrency: 2, retries: 1, check })).toMatchObject({
      completed: ["2", "1"],
      keptBranches: [],
      tokens: 300,
    });
    const [first, second] = executor.turns.filter(({ id }) => id === "1");
    expect(second).toMatchObject({
      cwd: first?.cwd,
      prompt: expect.stringMatching(/A draft is left.*<landed>Task 2/s),
    });
    expect(landed()).toEqual(["final.txt", "other.txt", "shared.txt"]);
    expect((await task(1)).usage).toEqual({ inputTokens: 180, outputTokens: 20, costUsd: 0.02 });
  });

  test("eight tasks that edit one line all land, with one repair each and no try used", async () => {
    const { work, git } = await project(8);
    const everyone = gate();
    const executor = scriptedAgent(async ({ id, turn, sh }) => {
      if (executor.turns.length === 8) everyone.open();
      await everyone.opened;
      sh(
        turn === 1
          ? `echo ${id} >> shared.txt`
          : "grep -q '^<<<<<<<' shared.txt; sed -i '/^[<=>]\\{7\\}/d' shared.txt",
      );
    });
    expect((await work(executor, { concurrency: 8 })).completed).toHaveLength(8);
    expect(git("show", "tasks/demo:shared.txt").split("\n").sort().join(" ")).toBe(
      "1 2 3 4 5 6 7 8 start",
    );
    expect(executor.turns).toHaveLength(15);
  });

  test.for([
    ["markers that are left", "shared.txt", "true", "markers"],
    ["a merge that is aborted", "shared.txt", "git merge --abort", "Merge conflict"],
    ["a binary file that is left", "a.bin", "true", "a.bin was left as it is"],
  ])("a conflict uses up a try after %s", async ([, file, answer, cause]) => {
    const { work, git, commit } = await project(2);
    commit("a.bin", "\0");
    const both = gate();
    const executor = scriptedAgent(async ({ id, turn, sh }) => {
      if (executor.turns.length === 2) both.open();
      await both.opened;
      sh(turn === 1 ? `echo ${id} >> ${file}` : (answer as string));
    });
    const { failures } = await work(executor, { concurrency: 2 });
    expect(failures).toMatchObject([{ cause: expect.stringContaining(cause as string) }]);
    expect(executor.turns).toHaveLength(3);
    expect(git("show", "tasks/demo:shared.txt")).not.toContain("<<<");
  });

  test("a subtask that is added while its parent is being checked does not take the slot from it", async () => {
    const { work, list, task } = await project();
    const executor = scriptedAgent(({ id, sh }) => void sh(`touch ${id}.txt`));
    const working = work(executor, { retries: 1, check: "test -f 2.txt || { sleep 0.5; false; }" });
    await expect.poll(async () => (await task(1)).job?.phase).toBe("check");
    await list.create({ subject: "Part", parent: 1 });
    expect((await working).completed).toEqual(["2", "1"]);
  });

  test("tries are counted across restarts, and lifting the hold resets them", async () => {
    const { list, runtime, cwd, work, task } = await setting(independent(1));
    const attempts: number[] = [];
    const executor = (_task: unknown, { attempt }: { attempt: number }) =>
      Promise.reject(new Error(`Try ${attempts.push(attempt)}`));
    const worker = createWorker({ list, runtime, cwd, executor, retries: 2 });
    worker.subscribe(({ kind }) => kind === "retrying" && void worker.stop());
    await worker.start();
    await work(executor, { retries: 2 });
    expect((await task(1)).stage).toBe("on_hold");
    await work(executor, { retries: 0, unhold: [1] });
    expect(attempts).toEqual([1, 2, 3, 1]);
  });

  test("a silent agent is resumed once, and a second silence uses a try", async () => {
    const { work } = await setting(independent(1));
    const executor = scriptedAgent(
      ({ signal }) => new Promise((resolve) => signal.addEventListener("abort", () => resolve(""))),
    );
    const { failures } = await work(executor, { idleTimeoutMs: 30, retries: 1 });
    expect([failures[0]?.attempts, executor.turns.length]).toEqual([2, 4]);
  });

  test("a check that fails without the work is named, and three such tasks stop the worker", async () => {
    const { work, list, task } = await project(6);
    const summary = await work("touch $TASK_ID", { check: "echo Broken before; false" });
    expect(summary.stopped).toMatchObject({
      reason: "failing",
      message: expect.stringContaining("also fails without"),
    });
    expect(summary.stopped?.message).not.toMatch(/login|quota/);
    expect((await task(1)).notes[0]?.text).toContain("It also fails without this task's work");
    expect(await list.counts()).toMatchObject({ ready: 6 });
  });
});

describe("limits", () => {
  test("a limit pauses the agent with back-off, uses no try, and holds nothing", async () => {
    const { work, events, task } = await project(3);
    const clock = fastClock();
    const times: number[] = [];
    const executor = scriptedAgent(({ id, sh }) => {
      sh(`echo turn >> ${id}.txt`);
      return times.push(clock.now()) <= 4 ? limit : undefined;
    });
    expect(await work(executor, { clock })).toMatchObject({
      completed: ["1", "2", "3"],
      stopped: undefined,
    });
    const gaps = times
      .slice(1, 5)
      .map((time, at) => Math.floor((time - (times[at] ?? 0)) / 10_000));
    expect(gaps).toEqual([1, 2, 4, 8]);
    expect(events.filter(({ kind }) => kind === "paused")).toHaveLength(4);
    expect(await task(1)).toMatchObject({ notes: [], job: { attempt: 1 } });
  });

  test("an outage that never ends stops the worker in the end, with nothing on hold", async () => {
    const { work, list } = await setting(independent(2));
    const executor = scriptedAgent(() => outage);
    expect((await work(executor, { clock: fastClock() })).stopped?.message).toContain(
      "still unreachable",
    );
    expect(executor.turns.length).toBeLessThan(70);
    expect(await list.counts()).toMatchObject({ ready: 2 });
  });

  test("an error that recurs for one task while others succeed is that task's failure", async () => {
    const { work } = await setting(independent(4));
    const executor = scriptedAgent(({ id }) => (id === "1" ? outage : undefined));
    expect(await work(executor, { clock: fastClock(), retries: 0, concurrency: 2 })).toMatchObject({
      failed: ["1"],
      remaining: [],
      stopped: undefined,
    });
  });

  test("a failed login stops that agent, and other profiles go on", async () => {
    const { work, list } = await setting([
      ...independent(2),
      { subject: "Docs", labels: ["docs"] },
    ]);
    const executor = scriptedAgent(() => ({
      is_error: true,
      api_error_status: 401,
      result: "Not logged in",
    }));
    const summary = await work(executor, { profiles: { docs: { executor: { command: "true" } } } });
    expect(summary).toMatchObject({
      completed: ["3"],
      stopped: { spared: ["1"], message: expect.stringContaining("Not logged in") },
    });
    expect([executor.turns.length, (await list.counts()).ready]).toEqual([1, 2]);
  });

  test("a failed login is the reason for stopping, even at a cap", async () => {
    const { work } = await project(2);
    const executor = scriptedAgent(() => ({ is_error: true, api_error_status: 401, result: "No" }));
    const { stopped } = await work(executor, { maxTasks: 1 });
    expect(stopped).toMatchObject({
      reason: "failing",
      message: expect.stringMatching(/log in.*its limit of 1 task/s),
    });
  });

  test.for([{ budgetUsd: 0.02 }, { maxTokens: 150 }, { maxTasks: 2 }])(
    "at %j nothing more starts, and the next run goes on",
    async (cap) => {
      const { work } = await project(3);
      const executor = scriptedAgent(({ id, sh }) => void sh(`touch ${id}`));
      expect(await work(executor, cap)).toMatchObject({
        completed: ["1", "2"],
        remaining: ["3"],
        stopped: { reason: "cap" },
      });
      expect(await work(executor, cap)).toMatchObject({ completed: ["3"], stopped: undefined });
    },
  );

  test("a cap also stops a repair from starting", async () => {
    const { work, task } = await setting(independent(1));
    const executor = scriptedAgent(() => undefined);
    await work(executor, { maxTokens: 50, check: "false" });
    expect([executor.turns.length, (await task(1)).stage]).toEqual([1, "ready"]);
  });

  test("a budget is refused for an agent that reports no cost", async () => {
    const { work } = await setting(independent(1));
    const executor = { agent: { protocol: "acp", command: "true" } } as const;
    await expect(work(executor, { budgetUsd: 1 })).rejects.toThrow("--max-tokens");
  });
});

describe("profiles", () => {
  test("a label that a task's own run sets selects none", async () => {
    const { work, open, task } = await setting(independent(1));
    const inside = await open({ env: { TASKS_INSIDE_RUN: "1" } });
    await inside.update(1, { addLabels: ["easy"] });
    await work("true", { check: "false", profiles: { easy: { check: "true" } } });
    expect((await task(1)).hold).toContain("The check failed");
  });

  test("a label selects one, it stays fixed, and two are an error", async () => {
    const { work, list, task } = await setting([
      { subject: "A", labels: ["docs"] },
      { subject: "B", labels: ["docs", "ui"] },
    ]);
    const options = { retries: 0, profiles: { docs: { check: "false" }, ui: { check: "true" } } };
    await work("true", options);
    expect((await task(2)).hold).toContain("more than one profile");
    await list.update(1, { labels: ["ui"] });
    expect((await work("true", { ...options, unhold: [1] })).failures).toMatchObject([
      { id: "1", kind: "check" },
    ]);
  });
});

describe("the handle", () => {
  test("drain lets the tasks in hand finish, and the snapshot follows", async () => {
    const { list, runtime, cwd } = await setting(independent(3));
    const release = gate();
    const worker = createWorker({
      list,
      runtime,
      cwd,
      executor: () => release.opened,
      watch: true,
    });
    void worker.start();
    await expect
      .poll(() => worker.getSnapshot())
      .toMatchObject({ state: "working", active: ["1"] });
    const drained = worker.drain();
    release.open();
    expect(await drained).toMatchObject({ completed: ["1"], remaining: ["2", "3"] });
    expect(worker.getSnapshot()).toMatchObject({ state: "finished", active: [] });
  });
});
