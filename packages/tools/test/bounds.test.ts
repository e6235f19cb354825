import { writeFileSync } from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { createToolbox } from "../src/index.js";
import { openAgent, subjects } from "./agents.js";

function bounded(text: string): string {
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(20_000);
  return text;
}

describe("long results", () => {
  test("pages of wide lines stay bounded, and together hold every task once", async () => {
    const { say, list } = await openAgent();
    await list.plan(subjects(233, { subject: "設".repeat(2000) }));
    expect(await say("TaskList")).toMatch(/Showing 50 of 233\. For more, .* offset 50/);
    const ids = [];
    for (let offset: number | undefined = 0; offset !== undefined; ) {
      const text = bounded(await say("TaskList", { offset, limit: 1000 }));
      ids.push(...(text.match(/^#\d+/gm) ?? []));
      offset = Number(/TaskList with offset (\d+)/.exec(text)?.[1]) || undefined;
    }
    expect(ids).toEqual(subjects(233).map((_, at) => `#${at + 1}`));
  });

  test("completed tasks do not crowd an unfinished one off the first page", async () => {
    const { say, list } = await openAgent();
    await list.import([...subjects(60, { status: "completed" }), { subject: "Open" }]);
    expect(await say("TaskList")).toMatch(/^#61 \[pending\] Open\n/);
  });

  test("a long task is read in pages that lose nothing", async () => {
    const { say, list } = await openAgent();
    await list.create({ subject: "A", description: "😀é".repeat(12_000) });
    let read = "";
    for (let offset: number | undefined = 0; offset !== undefined; ) {
      const text = bounded(await say("TaskGet", { taskId: 1, offset }));
      read += text.replace(/^Task #1, continued: |\nCut at .*$/g, "");
      offset = Number(/TaskGet with offset (\d+)/.exec(text)?.[1]) || undefined;
    }
    expect(read).toBe(`Task #1: A\nStatus: pending\nDescription: ${"😀é".repeat(12_000)}`);
  });

  test("a long description leaves room in a claim for results and the newest note", async () => {
    const { say, list } = await openAgent();
    const notes = subjects(300).map(({ subject }) => ({ text: `${subject} ${"n".repeat(900)}` }));
    await list.import([
      { key: "a", subject: "A", status: "completed", result: `Three tables ${"r".repeat(50_000)}` },
      { subject: "B", description: "d".repeat(200_000), blockedBy: ["a"], notes },
    ]);
    expect(bounded(await say("TaskClaim"))).toMatch(
      /Three tables.*Task 300 .*Cut to fit\. TaskGet/s,
    );
  });

  test("a large plan's reply gives the range of its ids", async () => {
    const { say } = await openAgent();
    const tasks = subjects(300, { subject: "s".repeat(100) });
    expect(bounded(await say("TaskPlan", { tasks }))).toMatch(/^Created 300 .* to #300, in the/s);
  });
});

describe("notices", () => {
  test("a message rides on the next result, once, and nobody writes to themselves", async () => {
    const alice = await openAgent();
    const bob = await openAgent("bob", { dir: alice.dir });
    await alice.say("TaskCreate", { subject: "Schema" });
    await alice.say("TaskCreate", { subject: "API", description: "REST", blockedBy: [1] });
    await alice.say("TaskUpdate", { taskId: 2, owner: "bob" });
    expect(await bob.say("TaskGet", { taskId: 9 })).toMatch(
      /\n\nMessage from alice at \d{4}-\S+: task #2 is assigned to you: API\n {2}REST$/,
    );
    expect(await bob.say("TaskList")).not.toContain("Message");
    expect(await alice.say("TaskClaim")).not.toContain("Message");
    expect(await alice.say("TaskUpdate", { taskId: 1, status: "completed" })).not.toContain(
      "Message",
    );
    expect(await bob.say("TaskList")).toContain("task #2 is no longer blocked");
  });

  test("messages that do not fit wait on disk, and each arrives once", async () => {
    const { dir, list } = await openAgent();
    await list.plan(
      subjects(60, { owner: "bob", subject: "設".repeat(500), description: "d".repeat(30_000) }),
    );
    const ids = [];
    const bob = await openAgent("bob", { dir });
    for (let news = true; news; ) {
      expect((await bob.list.peekInbox()).length).toBeGreaterThanOrEqual(60 - ids.length);
      const text = bounded(await bob.say("TaskGet", { taskId: 1 }));
      const told = [...text.matchAll(/task #(\d+) is assigned/g)].map(([, id]) => Number(id));
      ids.push(...told);
      news = told.length > 0;
    }
    expect(ids).toEqual(subjects(60).map((_, at) => at + 1));
  });

  test("a cancelled call takes no message", async () => {
    const { call, say, list } = await openAgent();
    await list.as("bob").create({ subject: "A", owner: "alice" });
    expect((await call("TaskList", {}, { signal: AbortSignal.abort() })).text).not.toContain(
      "Message",
    );
    expect(await say("TaskList")).toContain("Message from bob");
  });

  test("a damaged file is named once, and each listing says that it is incomplete", async () => {
    const { say, list } = await openAgent();
    await list.create({ subject: "A" });
    writeFileSync(path.join(list.settings.folder, "2.json"), "{ oops");
    await expect.poll(() => say("TaskList")).toMatch(/\n\nWarning: .*2\.json/);
    const again = await say("TaskList");
    expect(again).not.toContain("Warning");
    expect(again).toContain("tasks doctor");
  });

  test("a source that gives too much, or fails, costs no notice and no result", async () => {
    const { tools } = await openAgent();
    const news = subjects(9).map(({ subject }) => `${subject} ${"x".repeat(4000)}`);
    const unread = [...news];
    const toolbox = createToolbox({ tools, notices: [async () => unread.splice(0)] });
    const told = [];
    for (const _ of [1, 2, 3]) {
      told.push(
        ...bounded((await toolbox.call("TaskList", {})).text)
          .split("\n\n")
          .slice(1),
      );
    }
    expect(told).toEqual(news);

    const failing = createToolbox({ tools, notices: [() => Promise.reject(new Error("No disk"))] });
    expect((await failing.call("TaskCreate", { subject: "A" })).text).toMatch(/^Task #1.*No disk/s);
  });
});
