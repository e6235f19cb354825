import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import lockfile from "proper-lockfile";
import { expect, onTestFinished, test } from "vitest";
import { createFileStore } from "../src/index.js";
import { scratchList, startProgram } from "./support/programs.js";

const longAgo = new Date(Date.now() - 11_000);

/** A list of two tasks, whose handle gives up on a lock quickly. */
async function impatientList() {
  const { dir, file } = await scratchList();
  const store = createFileStore({ folder: file(""), lockTimeoutMs: 400 });
  onTestFinished(() => store.close());
  const { list } = await scratchList({ dir, store });
  await list.plan([{ subject: "A" }, { subject: "B" }]);
  return { list, dir, file };
}

/** Starts a note on task 1, and stops the process just before the given operation. */
async function stoppedWriter(dir, operation) {
  const writer = startProgram(
    dir,
    `let isArmed = true;
    interceptWrites((name) => {
      if (name !== "${operation}" || !isArmed) return;
      isArmed = false;
      say("stopping");
      process.kill(process.pid, "SIGSTOP");
    });
    await list.note(1, "from the stopped writer");`,
  );
  await writer.nextLine();
  await expect.poll(() => readFileSync(`/proc/${writer.child.pid}/stat`, "utf8")).toMatch(/\) T /);
  return writer;
}

const notesOf = async (list) => (await list.get(1)).notes.map(({ text }) => text);

test("our locks and those of proper-lockfile keep each other out", async () => {
  const { list, dir, file } = await impatientList();
  const release = await lockfile.lock(file(".lock"));
  await expect(list.create({ subject: "C" })).rejects.toMatchObject({
    code: "lock_timeout",
    message: expect.stringContaining("another program"),
  });
  await release();
  expect((await list.create({ subject: "C" })).id).toBe("3");

  await stoppedWriter(dir, "renameSync");
  await expect(lockfile.lock(file("1.json"))).rejects.toMatchObject({ code: "ELOCKED" });
  expect(readdirSync(file("1.json.lock"))).toEqual([]);
});

test("a change to one task waits neither for another's lock nor for the list's", async () => {
  const { list, file } = await impatientList();
  mkdirSync(file("1.json.lock"));
  mkdirSync(file(".lock.lock"));
  expect((await list.claim()).id).toBe("2");
  expect((await list.complete(2)).task.status).toBe("completed");
  await expect(list.note(1, "n")).rejects.toMatchObject({ code: "lock_timeout" });
});

test("a change that waits for a task's lock does not hold up the list", async () => {
  const { list, dir, file } = await impatientList();
  mkdirSync(file("1.json.lock"));
  const edge = (await scratchList({ dir })).list.update(2, { addBlockedBy: [1] });
  expect((await list.create({ subject: "C" })).id).toBe("3");
  rmdirSync(file("1.json.lock"));
  expect((await edge).task.blockedBy).toEqual(["1"]);
});

test("another program's lock expires after ten seconds", async () => {
  const { list, file } = await impatientList();
  mkdirSync(file("1.json.lock"));
  utimesSync(file("1.json.lock"), longAgo, longAgo);
  await list.note(1, "n");
  expect(existsSync(file("1.json.lock"))).toBe(false);
});

test("a stopped holder keeps its lock however old, is named, and loses nothing", async () => {
  const { list, dir, file } = await impatientList();
  const writer = await stoppedWriter(dir, "fdatasyncSync");
  const [record] = readdirSync(file(".locks"));
  for (const lock of [file("1.json.lock"), path.join(file(".locks"), record)])
    utimesSync(lock, longAgo, longAgo);
  await expect(list.note(1, "ours")).rejects.toMatchObject({
    code: "lock_timeout",
    message: expect.stringContaining(`process ${writer.child.pid}`),
  });
  writer.child.kill("SIGCONT");
  expect(await writer.ended).toBe(0);
  await (await scratchList({ dir })).list.note(1, "ours");
  expect(await notesOf(list)).toEqual(["from the stopped writer", "ours"]);
});

test("a stopped holder whose lock another program took overwrites nothing, and leaves that lock", async () => {
  const { list, dir, file } = await impatientList();
  const writer = await stoppedWriter(dir, "fdatasyncSync");
  utimesSync(file("1.json.lock"), longAgo, longAgo);
  const release = await lockfile.lock(file("1.json"));
  writeFileSync(file("1.json"), readFileSync(file("1.json"), "utf8").replace('"A"', '"Theirs"'));
  writer.child.kill("SIGCONT");
  await expect.poll(() => readdirSync(file(".staging"))).toEqual([]);
  expect(await notesOf(list)).toEqual([]);
  expect(await lockfile.check(file("1.json"))).toBe(true);
  await release();
  expect(await writer.ended).toBe(0);
  expect(await list.get(1)).toMatchObject({ subject: "Theirs", notes: [{ author: "bob" }] });
});

test("a holder in another container loses its lock by age, and then cannot even finish a rename", async () => {
  const { list, dir, file } = await impatientList();
  const writer = await stoppedWriter(dir, "renameSync");
  const record = path.join(file(".locks"), readdirSync(file(".locks"))[0]);
  const elsewhere = record.replace(/\.\w+\.(\w+%40)/, ".otherspace.$1");
  renameSync(record, elsewhere);
  await expect(list.note(1, "too early")).rejects.toMatchObject({ code: "lock_timeout" });
  utimesSync(elsewhere, longAgo, longAgo);
  await list.note(1, "ours");
  writer.child.kill("SIGCONT");
  expect(await writer.ended).toBe(0);
  expect(await notesOf(list)).toEqual(["ours", "from the stopped writer"]);
});

test("a process that is stopped in mid take-over keeps the others out until it goes on", async () => {
  const { list, dir } = await impatientList();
  const dead = await stoppedWriter(dir, "fdatasyncSync");
  dead.child.kill("SIGKILL");
  await dead.ended;
  const taker = await stoppedWriter(dir, "rmdirSync");
  await expect(list.note(1, "ours")).rejects.toMatchObject({ code: "lock_timeout" });
  taker.child.kill("SIGCONT");
  expect(await taker.ended).toBe(0);
  expect(await notesOf(list)).toEqual(["from the stopped writer"]);
});

test("a change to many tasks waits only for the locks of those tasks", async () => {
  const { list, dir } = await impatientList();
  await list.import(Array.from({ length: 40 }, () => ({ subject: "Done", status: "completed" })));
  await stoppedWriter(dir, "fdatasyncSync");
  expect(await list.archive()).toHaveLength(40);
  await expect(list.reset()).rejects.toThrow(/Task #1 is locked by process/);
});

test("the locks of a writer that died in a change to many tasks are taken over", async () => {
  const { list, dir, file } = await impatientList();
  await list.import(Array.from({ length: 40 }, () => ({ subject: "Done", status: "completed" })));
  const kill = `interceptWrites((name) => name === "fdatasyncSync" && process.kill(process.pid, "SIGKILL"));`;
  expect(await startProgram(dir, `${kill} await list.archive();`).ended).toBe("SIGKILL");
  writeFileSync(file(".locks/2~stray~%zz"), "");
  await (await scratchList({ dir })).list.note(30, "n");
  expect(readdirSync(file("")).filter((name) => name.endsWith(".json.lock"))).toEqual([]);
});

test("a writer waits past its timeout while a long change makes progress", async () => {
  const { dir, file } = await impatientList();
  const store = createFileStore({ folder: file(""), lockTimeoutMs: 2000 });
  onTestFinished(() => store.close());
  const { list, warnings } = await scratchList({ dir, store });
  // A slow disk: each task takes 3 ms to write.
  const importer = startProgram(
    dir,
    `const cell = new Int32Array(new SharedArrayBuffer(4));
    interceptWrites((name) => name === "writeFileSync" && Atomics.wait(cell, 0, 0, 3));
    await list.import(Array(1200).fill({ subject: "Task" }), { onProgress: () => say("writing") });`,
  );
  await importer.nextLine();
  expect(await list.create({ subject: "Afterwards" })).toMatchObject({ id: "1203" });
  expect(warnings[0]).toMatch(/\d+ of 1200 tasks/);
  expect(await importer.ended).toBe(0);
  expect(await list.doctor()).toEqual([]);
});
