import { setTimeout as delay } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { diamond, gate, independent, setting } from "./setting.js";

test("tasks run after their blockers, and independent ones at the same time", async () => {
  const { work, events } = await setting(diamond);
  const gates = { Left: gate(), Right: gate() };
  const summary = await work(
    async ({ subject, blockerResults }) => {
      if (subject === "Left" || subject === "Right") {
        gates[subject].open();
        await Promise.all([gates.Left.opened, gates.Right.opened]);
      }
      return `${subject}(${blockerResults.map(({ result }) => result)})`;
    },
    { concurrency: 2 },
  );
  expect(summary).toMatchObject({ failed: [], remaining: [], unchecked: [], stopped: undefined });
  expect(events[0]).toMatchObject({ kind: "started", list: "demo", total: 4 });
  expect(events.at(-1)).toMatchObject({ task: { result: "Bottom(Left(Top()),Right(Top()))" } });
});

test("no more tasks run at once than asked, each under a name of its own", async () => {
  const { work } = await setting(independent(9));
  const active = new Set<string>();
  const full = gate();
  let most = 0;
  const { completed } = await work(
    async (_task, { list }) => {
      if (active.has(list.agent)) throw new Error("The name is in use");
      most = Math.max(most, active.add(list.agent).size);
      if (most === 3) full.open();
      await full.opened;
      active.delete(list.agent);
    },
    { concurrency: 3, retries: 0 },
  );
  expect([completed.length, most]).toEqual([9, 3]);
});

test("a dependent starts while an unrelated task is still at work", async () => {
  const { work } = await setting([...diamond.slice(0, 2), { subject: "Slow" }]);
  const left = gate();
  const { completed } = await work(
    async ({ subject }) => (subject === "Slow" ? left.opened : subject === "Left" && left.open()),
    { concurrency: 2 },
  );
  expect(completed).toHaveLength(3);
});

test("a parent is checked and completed with its subtasks' results, but not executed", async () => {
  const { work, task, read } = await setting([
    { key: "p", subject: "Parent" },
    { subject: "Child", parent: "p" },
  ]);
  const check = 'echo "$TASK_ID" >> checked';
  const { completed } = await work('echo "$TASK_ID" >> ran; echo made', { check });
  expect(completed).toEqual(["2", "1"]);
  expect([read("ran"), read("checked")]).toEqual(["2\n", "2\n1\n"]);
  expect((await task(1)).result).toContain("#2 Child: made");
});

test("follow-up tasks are picked up, and a task that was split waits for its parts", async () => {
  const { work, task } = await setting(independent(1));
  const executed: string[] = [];
  const summary = await work(async ({ id, subject }, { list }) => {
    executed.push(subject);
    if (id !== "1") return;
    await list.create({ subject: "Part", parent: id });
    await list.create({ subject: "Afterwards", blockedBy: [id] });
    return "Too large for one go";
  });
  expect((await task(1)).notes[0]?.text).toMatch(/waits for #2.*Too large for one go/s);
  expect(executed).toEqual(["Task 1", "Part", "Afterwards"]);
  expect(summary).toMatchObject({ completed: ["2", "1", "3"], failed: [] });
});

test("it takes what is its own or has its label, and names what else is in the way", async () => {
  const labels = ["code"];
  const { work, open, events } = await setting(
    [
      { subject: "Held", labels, hold: "Needs a key" },
      { subject: "Theirs", labels, owner: "alice" },
      { subject: "Claimed by hand", labels },
      { subject: "Other kind", key: "other" },
      { subject: "Behind", labels, blockedBy: ["other"] },
      { subject: "Mine", labels, owner: "builder" },
      { subject: "Unrelated" },
    ],
    { agent: "builder" },
  );
  await (await open({ agent: "bob", oneShot: true })).claim(3);
  const summary = await work("true", { label: "code", concurrency: 2 });
  expect(events[0]).toMatchObject({ total: 1 });
  expect(summary).toMatchObject({ completed: ["6"], remaining: ["1", "2", "3", "5"] });
  expect(summary.obstacles.map(({ id, reason }) => `${id} ${reason}`)).toEqual([
    "1 on hold: Needs a key",
    "2 assigned to alice",
    "3 in progress, with bob",
    "4 not labelled code",
  ]);
});

test("it waits for what a living process holds, but not for the agent that started it", async () => {
  const { work, open, list, hasSeen } = await setting(independent(2));
  const alice = await open({ agent: "alice" });
  await alice.claim(1);
  await list.claim(2);
  const working = work("true");
  await expect.poll(() => hasSeen("waiting")).toBe(true);
  await alice.release(1);
  expect(await working).toMatchObject({ completed: ["1"], remaining: ["2"] });
});

test("with a label, it waits for another kind of task only if that blocks one of its own", async () => {
  const { work, open, hasSeen } = await setting([
    { key: "build", subject: "Build" },
    { subject: "Aside" },
    { subject: "Review", labels: ["review"], blockedBy: ["build"] },
  ]);
  const alice = await open({ agent: "alice" });
  await alice.claim(1);
  await alice.claim(2);
  const working = work("true", { label: "review" });
  await expect.poll(() => hasSeen("waiting")).toBe(true);
  await alice.complete(1);
  expect(await working).toMatchObject({ completed: ["3"], remaining: [], obstacles: [] });
});

test("with watch it waits for new tasks until it is interrupted", async () => {
  const { work, list, events, hasSeen } = await setting([]);
  const interruption = new AbortController();
  const working = work("true", { watch: true, signal: interruption.signal });
  await expect.poll(() => hasSeen("waiting")).toBe(true);
  await list.create({ subject: "Late" });
  await expect.poll(() => events.filter(({ kind }) => kind === "waiting")).toHaveLength(2);
  interruption.abort();
  expect(await working).toMatchObject({ completed: ["1"], stopped: { reason: "interrupted" } });
});

test("while it waits for another's task, it does not read the whole list each time that it looks", async () => {
  const { work, list, open, hasSeen } = await setting(independent(1));
  const alice = await open({ agent: "alice" });
  await alice.claim(1);
  // A slow forecast, as that of a large list is.
  const forecast = list.forecast.bind(list);
  const forecasts = vi
    .spyOn(list, "forecast")
    .mockImplementation((options) => delay(100).then(() => forecast(options)));
  const working = work("true");
  await expect.poll(() => hasSeen("waiting")).toBe(true);
  const [looks, before] = [vi.spyOn(list, "get"), forecasts.mock.calls.length];
  await expect.poll(() => looks.mock.calls.length).toBeGreaterThan(3);
  expect(forecasts.mock.calls.length - before).toBeLessThan(2);
  await alice.complete(1);
  await working;
});

test.for([
  [{ concurrency: 0 }, "invalid_input"],
  [{ retries: 1.5 }, "invalid_input"],
  [{ timeoutMs: 0 }, "invalid_input"],
  [{ check: " " }, "invalid_input"],
  [{ label: "" }, "invalid_input"],
  [{ unhold: [9] }, "task_not_found"],
  [{ executor: { command: "" } }, "invalid_input"],
  [{ executor: { agent: { protocol: "acp", command: "no-such-agent -x" } } }, "agent_not_found"],
  [{ executor: { agent: { protocol: "claude", command: ["./none"] } } }, "agent_not_found"],
  [{ worktree: true }, "no_repository"],
] as const)("%j is refused before any task is claimed", async ([options, code]) => {
  const { work, list } = await setting(independent(1));
  await expect(work("true", options as never)).rejects.toMatchObject({ code });
  expect((await list.history()).total).toBe(1);
});
