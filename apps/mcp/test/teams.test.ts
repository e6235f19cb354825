import { describe, expect, test } from "vitest";
import { generations, openWorkplace, times } from "./clients.js";

describe.each(generations)("servers in their own processes, protocol %s", (generation) => {
  test("ten create 200 tasks, then claim and complete each once", async () => {
    const { list, overStdio } = await openWorkplace();
    const agents = await Promise.all(times(10, () => overStdio(generation)));
    const created: string[] = [];
    const claimed: string[] = [];
    await Promise.all(
      agents.map(async ({ say }) => {
        for (const subject of times(20, String)) {
          const text = await say("TaskCreate", { subject });
          created.push(/^Task #(\d+) created/.exec(text)?.[1] ?? text);
        }
      }),
    );
    await Promise.all(
      agents.map(async ({ say }) => {
        for (;;) {
          const text = await say("TaskClaim");
          const taskId = /^Claimed task #(\d+)/.exec(text)?.[1];
          if (!taskId) return expect(text).toMatch(/^No task is ready/);
          claimed.push(taskId);
          expect(await say("TaskUpdate", { taskId, status: "completed" })).toMatch(/^Updated/);
        }
      }),
    );
    const ids = times(200, (position) => String(position + 1)).sort();
    expect(created.sort()).toEqual(ids);
    expect(claimed.sort()).toEqual(ids);
    expect((await list.list({ status: "completed" })).total).toBe(200);
  });

  test("a killed agent's task goes, with its notes, to one that waits", async () => {
    const { list, overStdio } = await openWorkplace();
    await list.create({ subject: "Migrate" });
    const first = await overStdio(generation, ["--as", "first"]);
    const second = await overStdio(generation, ["--as", "second"]);
    await first.say("TaskClaim");
    await first.say("TaskUpdate", { taskId: "1", note: "Two tables are done" });
    const waiting = second.say("TaskClaim", { wait: 50_000 });
    expect(await second.say("TaskList")).toBe("#1 [in_progress] Migrate (first)");
    process.kill(first.transport.pid as number, "SIGKILL");
    expect(await waiting).toMatch(/^Claimed task #1.*Note by first.*Two tables are done$/s);

    const returned = await overStdio(generation, ["--as", "first"]);
    expect(await returned.say("TaskUpdate", { taskId: "1", status: "completed" })).toMatch(
      /owned by second.*\[not_owner\]$/,
    );
  });
});

test("of 16 claimers one wins, also under one name, and a label limits what is taken", async () => {
  const { list, overStdio } = await openWorkplace();
  const agents = await Promise.all(times(16, () => overStdio("2025", ["--as", "twin"])));
  const winners = async (tool: string, input: (position: number) => object) => {
    const results = await Promise.all(agents.map(({ say }, at) => say(tool, input(at))));
    return results.filter((text) => !/\[already_claimed\]$|^No task is ready/.test(text));
  };
  await list.plan([...times(3, () => ({ subject: "A" })), { subject: "B", labels: ["review"] }]);
  expect(await winners("TaskClaim", () => ({ taskId: "1" }))).toHaveLength(1);
  expect(await winners("TaskUpdate", () => ({ taskId: "2", status: "in_progress" }))).toHaveLength(
    1,
  );
  expect(await winners("TaskClaim", () => ({ label: "review" }))).toEqual([
    expect.stringMatching(/^Claimed task #4/),
  ]);
});

test("TaskList on 3,000 tasks is one bounded page that gives the total", async () => {
  const { list, overStdio } = await openWorkplace();
  await list.plan(times(3000, (position) => ({ subject: `Task ${position}` })));
  const lines = (await (await overStdio("2025")).say("TaskList")).split("\n");
  expect(lines).toHaveLength(51);
  expect(lines.at(-1)).toMatch(/^Showing 50 of 3000\. .*offset 50/);
});

test("subscribers hear nothing until a change, and an agent's death is one", async () => {
  const { list, overStdio } = await openWorkplace();
  const early = await overStdio("2025");
  await early.subscribe("tasks://list");
  const doomed = await overStdio("2025");
  expect(early.updated).toEqual([]);

  await list.create({ subject: "A" });
  await doomed.say("TaskClaim");
  const { subscribe, updated } = await overStdio("2026");
  for (const uri of ["tasks://list", "tasks://task/1"]) await subscribe(uri);
  process.kill(doomed.transport.pid as number, "SIGKILL");
  await expect.poll(() => updated.toSorted()).toEqual(["tasks://list", "tasks://task/1"]);
});
