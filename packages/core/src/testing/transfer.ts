import { expect, test } from "vitest";
import type { ImportedTask } from "../model/inputs.js";
import type { TaskList } from "../task-list.js";
import { expectRefusal, type Harness, seed } from "./harness.js";

const item = (key: string, rest?: Partial<ImportedTask>): ImportedTask => ({
  key,
  importId: `other:${key}`,
  subject: key.toUpperCase(),
  ...rest,
});

async function fill(list: TaskList): Promise<void> {
  await list.plan([
    { key: "a", subject: "A", labels: ["x"], metadata: { z: 1, a: 2 } },
    { key: "b", subject: "B", blockedBy: ["a"], priority: 0 },
    { subject: "C", parent: "b", hold: "later" },
    { subject: "D" },
  ]);
  await list.claim(1);
  await list.complete(1, { result: "done", note: "a note" });
  await list.archive();
  await list.delete(4);
}

export function transferBehaviour(start: Harness): void {
  test("an import takes statuses as they are, and a second one adds only what is new", async () => {
    const { list } = await start();
    const items = [item("a"), item("b", { blockedBy: ["a"], status: "completed" })];
    expect(await list.import(items, { dryRun: true })).toEqual({
      created: 2,
      skipped: 0,
      warnings: [],
    });
    expect((await list.list()).total).toBe(0);
    await list.import(items);
    await list.archive();
    expect(await list.import([...items, item("c", { blockedBy: ["b"] })])).toMatchObject({
      created: 1,
      skipped: 2,
    });
    expect(await list.get(2)).toMatchObject({
      status: "completed",
      blockedBy: ["1"],
      blocks: ["3"],
    });
  });

  test("an import drops and reports dangling edges, cycles and duplicates", async () => {
    const { list } = await start();
    const { warnings, ...counts } = await list.import([
      item("a", { blockedBy: ["b", "nowhere"] }),
      item("b", { blockedBy: ["a"] }),
      item("child", { parent: "a", blockedBy: ["a"] }),
      item("a"),
    ]);
    expect(counts).toEqual({ created: 3, skipped: 1 });
    expect(warnings.map((warning) => /duplicate|nowhere|cycle/.exec(warning)?.[0])).toEqual([
      "duplicate",
      "nowhere",
      "cycle",
      "cycle",
    ]);
    expect(await list.get(3)).toMatchObject({ parent: "1", blockedBy: [] });
    expect(await list.doctor()).toEqual([]);
  });

  test("an import is all or nothing", async () => {
    const { list } = await start();
    await expectRefusal(
      list.import([item("a"), item("b", { description: "x".repeat(2 ** 21) })]),
      "limit_exceeded",
    );
    expect((await list.list()).total).toBe(0);
  });

  test("a dump loaded into an empty list dumps the same, and loads only once", async () => {
    const [{ list: source }, { list: copy }] = [await start(), await start()];
    await fill(source);
    const backup = await source.dump();
    expect(await copy.load(backup)).toEqual({ created: 3, skipped: 0, warnings: [] });
    expect(await copy.load(backup)).toEqual({ created: 0, skipped: 3, warnings: [] });
    expect(JSON.stringify(await copy.dump())).toBe(JSON.stringify(backup));
    expect(await copy.list()).toEqual(await source.list());
    expect((await copy.create({ subject: "E" })).id).toBe("5");
  });

  test("a dump loaded into a list in use gets new ids, and keeps its edges and history", async () => {
    const [{ list: source }, { list: target }] = [await start(), await start()];
    await fill(source);
    await seed(target, "Already here");
    const backup = await source.dump();
    expect(await target.load(backup)).toMatchObject({
      created: 3,
      warnings: [expect.stringContaining("new")],
    });
    expect(await target.load(backup)).toMatchObject({ created: 0, skipped: 3 });
    expect(await target.get(3)).toMatchObject({ subject: "B", blockedBy: ["2"], subtasks: ["4"] });
    expect((await target.history({ taskId: 2 })).entries.map(({ action }) => action)).toContain(
      "completed",
    );
  });
}
