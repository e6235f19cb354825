import { writeFileSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "@tasks/test-support/scratch";
import fc from "fast-check";
import { expect, test } from "vitest";
import { LargeBackup } from "../src/import/input/large-backup.js";
import { importTasks } from "../src/index.js";
import { emptyList, exported, imported } from "./lists.js";

async function usedList() {
  const list = await emptyList();
  await list.create({ subject: "Design", metadata: { deep: { list: [1, null] } } });
  await list.create({ subject: "Build", blockedBy: ["1"], labels: ["api"], priority: 1 });
  await list.create({ subject: "Test", description: "All of it.", parent: "2", hold: "Later" });
  await list.create({ subject: "Ship", blockedBy: ["2"], owner: "bob" });
  await list.create({ subject: "Mistake" });
  await list.update("2", { note: "Careful" });
  await list.complete("1", { result: "Three tables" });
  await list.archive();
  await list.delete("5");
  return list;
}

test("a backup restores ids, archive and history, and exports the same again", async () => {
  const original = await usedList();
  const backup = await exported(original);
  const { list, format, created } = await imported(backup);

  expect([format, created]).toEqual(["backup", 4]);
  expect(await exported(list)).toBe(backup);
  expect(await list.get("1")).toMatchObject({ archived: true, result: "Three tables" });
  expect(await list.history()).toEqual(await original.history());
  expect(await importTasks(list, { text: backup })).toMatchObject({ created: 0, skipped: 4 });
  expect((await list.create({ subject: "Next" })).id).toBe("6");
});

test("the backup of an empty list imports", async () => {
  expect(await imported(await exported(await emptyList()))).toMatchObject({ created: 0 });
});

test.each([
  ["cut short", (text) => text.replace(/.*\n$/, ""), /input:1: .*cut short/],
  ["newer", (text) => text.replace('"version":1', '"version":2'), /upgrade/],
  ["damaged", (text) => text.replace('"pending"', '"odd"'), /input:3: status must be/],
])("a backup that is %s is refused", async (_, spoil, message) => {
  await expect(imported(spoil(await exported(await usedList())))).rejects.toThrow(message);
});

test("a backup read in parts restores the same, and nothing of a damaged one is written", async () => {
  const backup = await exported(await usedList());
  const file = path.join(scratchFolder(), "backup.jsonl");
  const list = await emptyList();
  const restore = (text) => {
    writeFileSync(file, text);
    return new LargeBackup(file, "input", 200).restore(list, {});
  };
  await expect(restore(backup.replace(/.*\n$/, ""))).rejects.toThrow("cut short");
  await expect(restore(backup.slice(0, -9))).rejects.toThrow("not valid JSON");
  expect(await restore(`\ufeff${backup.replaceAll("\n", "\r\n")}`)).toMatchObject({ created: 4 });
  expect(await exported(list)).toBe(backup);
});

test("a piped backup may be larger than the import limit", async () => {
  const backup = await exported(await usedList());
  const padding = Buffer.alloc(2 ** 20, " ").fill("\n", 2 ** 20 - 1);
  async function* stream() {
    yield Buffer.from(backup);
    for (let megabytes = 0; megabytes < 257; megabytes++) yield padding;
  }
  const list = await emptyList();
  expect(await importTasks(list, { stream: stream() })).toMatchObject({
    created: 4,
    shape: { tasks: 4 },
  });
  expect(await exported(list)).toBe(backup);
});

test("Markdown is the working list as a checklist", async () => {
  expect(await exported(await usedList(), "markdown")).toBe(`# Tasks

- [ ] Build (id: build; priority: 1; labels: api)
  - [ ] Test (hold: Later)

    All of it.

- [ ] Ship (after: build; owner: bob)
`);
});

test("any text survives Markdown as text, and exports the same again", async () => {
  const pieces = [
    ...[
      "<b>",
      "\\",
      "`",
      "```",
      "[x]",
      "- [ ] ",
      "(",
      ")",
      " (after: 1)",
      "(depends on 1)",
      ";",
      ",",
    ],
    ...[
      "after: 1",
      "# ",
      "1",
      "a",
      " ",
      "设",
      '"',
      "*",
      "<!--",
      "~~~",
      "---",
      "@",
      ":",
      "<<<<<<< ",
      "=======",
    ],
  ];
  const textOf = (more) =>
    fc.array(fc.constantFrom(...pieces, ...more), { maxLength: 7 }).map((parts) => parts.join(""));
  const line = textOf([]).map((text) => text.replace(/ +/g, " ").trim() || "x");
  const tasks = fc.sample(
    fc.record({
      subject: line,
      description: textOf(["\n", "\n  "]),
      hold: line,
      labels: fc.tuple(line),
    }),
    { seed: 7, numRuns: 600 },
  );
  const original = await emptyList();
  await original.import(
    tasks.map((task, key) => ({ ...task, key, blockedBy: key % 3 ? [key - 1] : [] })),
  );

  const markdown = await exported(original, "markdown");
  const { list, warnings } = await imported(markdown);
  const essence = async (of) =>
    (await of.list()).tasks.map(({ subject, description, hold, labels, blockedBy }) => {
      return {
        subject,
        hold,
        labels,
        blockedBy,
        description: description.replace(/\s+/g, " ").trim(),
      };
    });

  expect(warnings).toEqual([]);
  expect(await essence(list)).toEqual(await essence(original));
  expect(await exported(list, "markdown")).toBe(markdown);
  expect(markdown.replace(/^ *(`{3,})text\n.*?^ *\1$/gms, "")).not.toMatch(/(?<!\\)</);
});

test("Markdown imported into its own list adds only the items written in since", async () => {
  const list = await usedList();
  const markdown = await exported(list, "markdown");
  expect(await importTasks(list, { text: markdown })).toMatchObject({ created: 0, warnings: [] });

  const text = `${markdown}- [ ] Announce (after: Ship)\n`;
  expect(await importTasks(list, { text })).toMatchObject({ created: 1, skipped: 3 });
  expect(await list.get("6")).toMatchObject({ subject: "Announce", blockedBy: ["4"] });
  expect(await importTasks(list, { text })).toMatchObject({ created: 0 });
});
