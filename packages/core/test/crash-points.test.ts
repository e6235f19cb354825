import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "@tasks/test-support/scratch";
import { describe, expect, test } from "vitest";
import { changes, prepare } from "./support/changes.mjs";
import { interceptWrites } from "./support/faults.mjs";
import { scratchList, startProgram } from "./support/programs.js";

/** The whole list as the API shows it, without the times. */
async function stateOf(list) {
  const tasks = [...(await list.list()).tasks, ...(await list.list({ archived: true })).tasks];
  return JSON.stringify(tasks, (key, value) => (/^at$|At$/.test(key) ? undefined : value));
}

async function outcomesOf(kind) {
  const { list, dir: template } = await scratchList({ agent: "bob" });
  await prepare(list);
  const copy = () => {
    const dir = scratchFolder();
    cpSync(template, dir, { recursive: true });
    return scratchList({ dir, agent: "bob" });
  };
  const changed = (await copy()).list;
  const operations = [];
  const restore = interceptWrites((name) => operations.push(name));
  await changes[kind](changed).finally(restore);
  return { copy, operations, before: await stateOf(list), after: await stateOf(changed) };
}

/** The next writer leaves the state as it read, and nothing for a doctor to find. */
async function expectRecovery(list, state) {
  const { id } = await list.create({ subject: "Next" });
  await list.note(3, "still writable");
  await list.delete(id);
  const withoutNote = (await stateOf(list)).replace(
    /,?\{"text":"still writable","author":"bob"\}/,
    "",
  );
  expect(withoutNote).toBe(state);
  expect(existsSync(path.join(list.settings.folder, ".intent"))).toBe(false);
  expect((await list.doctor()).filter(({ kind }) => kind !== "leftover")).toEqual([]);
}

describe.each(Object.keys(changes))("%s", (kind) => {
  test("killed before any file operation, it leaves the list as before or as after", async () => {
    const { copy, before, after } = await outcomesOf(kind);
    const states = [];
    const recoveries = [];
    for (let point = 0, ending = "SIGKILL"; ending === "SIGKILL"; point++) {
      const { list, dir } = await copy();
      // This handle has the list in memory, and a new one reads it afresh.
      await list.list();
      const kill = `let n = 0; interceptWrites(() => n++ === ${point} && process.kill(process.pid, "SIGKILL"));`;
      ending = await startProgram(dir, `${kill} await changes.${kind}(list);`).ended;
      expect(["SIGKILL", 0]).toContain(ending);
      const state = await stateOf((await scratchList({ dir, oneShot: true })).list);
      expect(await stateOf(list)).toBe(state);
      states.push(state === before ? "before" : state === after ? "after" : state);
      recoveries.push(expectRecovery(list, state));
    }
    await Promise.all(recoveries);
    expect(states.join(" ")).toMatch(/^(before )+(after ?)+$/);
  }, 180_000);

  test.each([
    ["ENOSPC", "the disk is full"],
    ["EACCES", "permission is denied"],
  ])(
    "when writes start to fail with %s, it is made whole or not at all",
    async (code, cause) => {
      const { copy, operations, before, after } = await outcomesOf(kind);
      for (const point of operations.keys()) {
        const { list } = await copy();
        let count = 0;
        const restore = interceptWrites((name) => {
          // A full disk still lets things be removed, and a folder that is read-only can be flushed.
          const isSpared =
            code === "ENOSPC" ? /unlink|rmdir/.test(name) : /sync(Sync)?$/.test(name);
          if (count++ >= point && !isSpared) throw Object.assign(new Error(code), { code });
        });
        const failure = await changes[kind](list)
          .then(
            () => undefined,
            (error) => error,
          )
          .finally(restore);
        const isMade = !failure || failure.message.includes("The change is written");
        if (!isMade)
          expect(failure).toMatchObject({
            code: "storage_failed",
            message: expect.stringContaining(cause),
          });
        expect(await stateOf(list)).toBe(isMade ? after : before);
        if (code === "ENOSPC" || point % 8 === 0)
          await expectRecovery(list, isMade ? after : before);
      }
    },
    180_000,
  );

  test("every file is flushed before it is put in place, and its folder before the reply", async () => {
    const { list } = await (await outcomesOf(kind)).copy();
    const flushed = new Set();
    const unflushedFolders = new Set();
    let renames = 0;
    const restore = interceptWrites((name, [from, to]) => {
      if (name.startsWith("fdatasync")) flushed.add(from);
      if (name === "fsyncSync") unflushedFolders.delete(from);
      if (name !== "renameSync") return;
      renames++;
      if (from.includes(".staging")) expect(flushed).toContain(from);
      unflushedFolders.add(path.dirname(to));
    });
    await changes[kind](list).finally(restore);
    expect(renames).toBeGreaterThan(0);
    expect([...unflushedFolders]).toEqual([]);
  });
});

test("finishing a dead writer's change keeps what another program has written since", async () => {
  const { list, dir, file } = await scratchList();
  await list.plan([{ subject: "A" }, { subject: "B" }, { subject: "C" }]);
  const kill = `interceptWrites((name, [, to]) => to?.endsWith(".json") && process.kill(process.pid, "SIGKILL"));`;
  await startProgram(
    dir,
    `${kill} await list.update(2, { addBlockedBy: [1], subject: "Ours", metadata: { ours: 1 } });`,
  ).ended;
  const theirs = {
    ...JSON.parse(readFileSync(file("2.json"), "utf8")),
    description: "Theirs",
    blockedBy: ["3"],
  };
  theirs.metadata.theirs = 2;
  writeFileSync(file("2.json"), JSON.stringify(theirs));

  await list.create({ subject: "D" });
  expect(JSON.parse(readFileSync(file("2.json"), "utf8"))).toMatchObject({
    subject: "Ours",
    description: "Theirs",
    blockedBy: ["1", "3"],
    metadata: { ours: 1, theirs: 2 },
  });
  expect((await list.history({ taskId: 2 })).entries.map(({ action }) => action)).toEqual([
    "created",
    "updated",
  ]);
});

test("killed at any point, a change and its message are both made or neither is", async () => {
  const outcomes = new Set();
  for (let point = 0, ending = "SIGKILL"; ending === "SIGKILL"; point += 2) {
    const { list, dir } = await scratchList();
    await list.create({ subject: "A" });
    const kill = `let n = 0; interceptWrites(() => n++ === ${point} && process.kill(process.pid, "SIGKILL"));`;
    ending = await startProgram(dir, `${kill} await list.update(1, { owner: "alice" });`).ended;
    const isAssigned = (await list.get(1)).owner === "alice";
    if (isAssigned) await expect.poll(() => list.inbox()).toMatchObject([{ type: "assigned" }]);
    else expect(await list.inbox()).toEqual([]);
    outcomes.add(isAssigned);
  }
  expect(outcomes.size).toBe(2);
}, 180_000);
