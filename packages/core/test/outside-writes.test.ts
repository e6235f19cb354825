import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createFileStore, openTaskList } from "../src/index.js";
import { scratchList, startProgram } from "./support/programs.js";

const plain = (id, rest) => ({
  id: String(id),
  subject: `Task ${id}`,
  description: "",
  status: "pending",
  blocks: [],
  blockedBy: [],
  ...rest,
});
const read = (file) => JSON.parse(readFileSync(file, "utf8"));

/** A list that another program has written. */
async function listOf(files, options) {
  const opened = await scratchList(options);
  mkdirSync(opened.file(""), { recursive: true });
  for (const [id, content] of Object.entries(files)) {
    const isRaw = typeof content === "string" || Buffer.isBuffer(content);
    writeFileSync(opened.file(`${id}.json`), isRaw ? content : JSON.stringify(content));
  }
  return opened;
}

describe("the files", () => {
  test("hold only Claude Code's fields at the top, and only their owner can read them", async () => {
    const { list, file } = await scratchList();
    await list.create({ subject: "A", priority: 0, labels: ["x"], metadata: { k: "v" } });
    expect(read(file("1.json"))).toEqual(
      plain(1, {
        subject: "A",
        metadata: { k: "v", _tasks: { priority: 0, labels: ["x"], createdAt: expect.any(String) } },
      }),
    );
    expect(readFileSync(file(".highwatermark"), "utf8")).toBe("1");
    expect(readFileSync(file(".lock"), "utf8")).toBe("");
    for (const name of ["", ...readdirSync(file(""))])
      expect(statSync(file(name)).mode & 0o077).toBe(0);
  });

  test("name no archived blocker in blockedBy, where it would block Claude Code", async () => {
    const { list, file } = await listOf({
      1: plain(1, { status: "completed", blocks: ["2"] }),
      2: plain(2, { blockedBy: ["1"] }),
    });
    await list.archive();
    expect(read(file("2.json")).blockedBy).toEqual([]);
    await list.note(2, "rewritten");
    expect(read(file("2.json")).blockedBy).toEqual([]);
    await list.restore(1);
    expect(read(file("2.json")).blockedBy).toEqual(["1"]);
  });

  test("are not made by a read or a refusal", async () => {
    const { list, file } = await scratchList();
    await Promise.all([
      list.list(),
      list.claim(),
      list.archive(),
      list.doctor(),
      list.inbox(),
      list.history(),
    ]);
    await expect(list.create({ subject: "A", blockedBy: [7] })).rejects.toMatchObject({
      code: "task_not_found",
    });
    expect(existsSync(file(""))).toBe(false);
  });

  test("keep the highest id when the mark is lost", async () => {
    const { list, dir, file } = await scratchList();
    await list.plan([{ subject: "A" }, { subject: "B" }]);
    await list.delete(2);
    await list.close();
    writeFileSync(file(".highwatermark"), "garbage");
    expect((await (await scratchList({ dir })).list.create({ subject: "C" })).id).toBe("3");
  });

  test("hold nothing of a purged task", async () => {
    const { list, file } = await scratchList();
    await list.create({ subject: "hunter2", description: "hunter2", owner: "bob" });
    await list.delete(1, { purge: true });
    const files = readdirSync(file(""), { recursive: true })
      .map(file)
      .filter((each) => statSync(each).isFile());
    expect(files.filter((each) => readFileSync(each, "utf8").includes("hunter2"))).toEqual([]);
  });

  test("in a newer format are refused, also by a handle that is already open", async () => {
    const { list, dir, file } = await scratchList();
    await list.create({ subject: "A" });
    writeFileSync(file(".format"), "2\n");
    await expect(list.note(1, "n")).rejects.toMatchObject({ code: "newer_format" });
    await expect(openTaskList({ dir, list: "demo", oneShot: true })).rejects.toThrow("Upgrade");
  });

  test("can be read, and clearly not written, without write access", async () => {
    const { list, dir, file } = await scratchList();
    await list.create({ subject: "A" });
    const everything = [dir, file(""), ...readdirSync(file("")).map(file)];
    for (const each of everything) chmodSync(each, 0o555);
    onTestFinished(() => everything.forEach((each) => void chmodSync(each, 0o755)));
    const visitor = startProgram(
      dir,
      `const other = await openTaskList({ dir: list.settings.dir, list: "warm-up" });
      await other.create({ subject: "loads the locking code" }).catch(() => {});
      if (process.getuid() === 0) process.setuid(65534);
      say((await list.list()).total);
      await list.note(1, "n").catch((error) => say(error.code + error.message));`,
    );
    expect(await visitor.nextLine()).toBe("1");
    expect(await visitor.nextLine()).toMatch(/^storage_failed.*permission is denied/);
  });
});

test("an archive that cannot be written refuses the change, and spoils no later one", async () => {
  const { list, dir, file } = await scratchList();
  await list.import([{ subject: "A", status: "completed" }]);
  mkdirSync(file(".archive"));
  for (const each of [dir, file(""), ...readdirSync(file("")).map(file)]) chmodSync(each, 0o777);
  chmodSync(file(".archive"), 0o555);
  const visitor = startProgram(
    dir,
    `await (await openTaskList({ dir: list.settings.dir, list: "warm-up" })).create({ subject: "x" });
    if (process.getuid() === 0) process.setuid(65534);
    await list.archive().catch((error) => say(error.message));
    say((await list.create({ subject: "B" })).id);`,
  );
  expect(await visitor.nextLine()).toContain(".archive");
  expect(await visitor.nextLine()).toBe("2");
});

describe("a file as an editor saves it", () => {
  const clean = plain(2, { blockedBy: ["1"], status: "in_progress" });
  const pretty = JSON.stringify(clean, null, 2);
  test.each([
    ["a BOM and CRLF", `\ufeff${pretty.replaceAll("\n", "\r\n")}\r\n\r\n`],
    ["numeric ids", { ...clean, id: 2, blockedBy: [1] }],
    ["fields missing", { subject: "Task 2", status: "in_progress", blockedBy: ["#1"] }],
    [
      "fields null or empty",
      { ...clean, owner: "", activeForm: null, metadata: null, blocks: null, description: null },
    ],
    [
      "other letter case",
      pretty.replace("in_progress", "In Progress").replace("blockedBy", "Blocked_By"),
    ],
  ])("with %s reads like a clean one", async (_, content) => {
    const expected = await (await listOf({ 1: plain(1), 2: clean })).list.list();
    expect(await (await listOf({ 1: plain(1), 2: content })).list.list()).toEqual(expected);
  });

  test("keeps its unknown fields through a rewrite", async () => {
    const { list, file } = await listOf({
      1: plain(1, { estimate: { hours: 3 }, metadata: { _tasks: { due: "May" } } }),
    });
    await list.claim();
    expect(read(file("1.json"))).toMatchObject({
      estimate: { hours: 3 },
      metadata: { _tasks: { due: "May" } },
      owner: "alice",
    });
  });
});

test.each([
  ["not valid JSON", '{"id": "7", "subj'],
  ["not valid JSON", ""],
  ["JSON object", "[]"],
  ["status", plain(7, { status: "done" })],
  ["its id", plain(3)],
  ["blockedBy", plain(7, { blockedBy: "1" })],
  ["provisional", plain(7, { metadata: { _tasks: { provisional: {} } } })],
  ["nested", `{"subject":"x","metadata":{"a":${"[".repeat(20_000)}${"]".repeat(20_000)}}}`],
  ["UTF-8", Buffer.from(JSON.stringify(plain(7, { subject: "café" })), "latin1")],
])("a damaged file (%s) is named, kept, still blocks and keeps its id", async (cause, content) => {
  const { list, file, warnings } = await listOf({
    1: plain(1),
    2: plain(2, { blockedBy: ["7"] }),
    7: content,
  });
  const bytes = readFileSync(file("7.json"));
  expect(await list.ready()).toMatchObject({ tasks: [{ id: "1" }], total: 1 });
  expect(warnings).toEqual([expect.stringMatching(new RegExp(`7\\.json.*${cause}`))]);
  for (const call of [
    list.get(7),
    list.note(7, "n"),
    list.delete(7),
    list.update(1, { addBlocks: [7] }),
  ].map((each) => each.catch((error) => error))) {
    expect(await call).toMatchObject({ code: "task_unreadable" });
  }
  expect((await list.create({ subject: "New" })).id).toBe("8");
  await list.reset();
  expect(await list.doctor({ fix: true })).toMatchObject([{ kind: "unreadable", fixed: false }]);
  expect(readFileSync(file("7.json"))).toEqual(bytes);
});

describe("a long-lived handle", () => {
  test("sees files that are added, edited and removed", async () => {
    const { list, file } = await listOf({ 1: plain(1), 2: plain(2) });
    await list.create({ subject: "Task 3" });
    await list.list();
    writeFileSync(file("1.json"), JSON.stringify(plain(1, { subject: "Edited" })));
    rmSync(file("2.json"));
    writeFileSync(file("40.json"), JSON.stringify(plain(40)));
    expect((await list.list()).tasks.map(({ subject }) => subject)).toEqual([
      "Edited",
      "Task 3",
      "Task 40",
    ]);
    expect((await list.create({ subject: "Next" })).id).toBe("41");
  });

  test("with no events, sees our writes at once and others' within five seconds", async () => {
    const { dir, file, list: other } = await listOf({ 1: plain(1) });
    const { list } = await scratchList({
      dir,
      store: createFileStore({ folder: file(""), detectors: { watch: false } }),
    });
    await list.list();
    await other.create({ subject: "Ours" });
    writeFileSync(file("1.json"), JSON.stringify(plain(1, { status: "completed" })));
    utimesSync(file("1.json"), 0, 0);
    expect((await list.get(1)).status).toBe("completed");
    expect((await list.claim()).subject).toBe("Ours");
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 5000 });
    onTestFinished(() => void vi.useRealTimers());
    expect((await list.counts()).completed).toBe(1);
  });

  test("with no events, a claim sweeps only before it finds nothing, or after a minute", async () => {
    const { dir, file } = await listOf({ 1: plain(1), 2: plain(2), 3: plain(3), 4: plain(4) });
    const { list } = await scratchList({
      dir,
      store: createFileStore({ folder: file(""), detectors: { watch: false } }),
    });
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => void vi.useRealTimers());
    const claimAfter = async (delayMs, id, changes) => {
      writeFileSync(file(`${id}.json`), JSON.stringify(plain(id, changes)));
      vi.advanceTimersByTime(delayMs);
      return (await list.claim())?.id;
    };
    const urgent = { metadata: { _tasks: { priority: 0 } } };
    expect((await list.claim()).id).toBe("1");
    expect(await claimAfter(5000, 2, { status: "completed" })).toBe("3");
    expect(await claimAfter(5000, 5, urgent)).toBe("4");
    expect(await claimAfter(0, 6, {})).toBe("5");
    expect(await claimAfter(60_000, 7, urgent)).toBe("7");
  });

  test("sees an archived blocker go within five seconds", async () => {
    const { list, file } = await listOf({
      1: plain(1, { blocks: ["2"] }),
      2: plain(2, { blockedBy: ["1"] }),
    });
    await list.reset();
    await list.restore(2);
    expect((await list.ready()).total).toBe(0);
    rmSync(file(".archive/1.json"));
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 5000 });
    onTestFinished(() => void vi.useRealTimers());
    expect((await list.ready()).total).toBe(1);
  });

  test("sees an edit whose event was lost in a flood", async () => {
    const { list, file } = await scratchList();
    await list.import(Array.from({ length: 600 }, () => ({ subject: "x" })));
    await list.list();
    const queueSize = Number(readFileSync("/proc/sys/fs/inotify/max_queued_events", "utf8"));
    // Two files in turn, since the system merges equal events that follow each other.
    for (let n = 0; n <= queueSize; n++) utimesSync(file(`${1 + (n % 2)}.json`), n, n);
    writeFileSync(file("300.json"), JSON.stringify(plain(300, { status: "completed" })));
    expect((await list.counts()).completed).toBe(1);
  });

  test("follows a folder that is removed and made again", async () => {
    const { list, dir, file } = await scratchList();
    await list.plan([{ subject: "Old" }, { subject: "Older" }]);
    await list.list();
    rmSync(file(""), { recursive: true });
    await startProgram(dir, `await list.create({ subject: "New" });`).ended;
    expect((await list.list()).tasks).toMatchObject([{ id: "1", subject: "New" }]);
  });

  test("drops a claim once another program changes the owner under it", async () => {
    const { list, file } = await listOf({ 1: plain(1) });
    await list.claim({ leaseMs: 1 });
    writeFileSync(file("1.json"), JSON.stringify({ ...read(file("1.json")), owner: "bob" }));
    expect(await list.get(1)).toMatchObject({ owner: "bob", stage: "in_progress" });
    await expect(list.complete(1)).rejects.toMatchObject({ code: "not_owner" });
  });
});

describe("doctor", () => {
  const tangle = {
    1: plain(1, { blocks: ["3"] }),
    2: plain(2, { blockedBy: ["1", "99"] }),
    3: plain(3),
    4: plain(4, { blockedBy: ["5"], blocks: ["5"] }),
    5: plain(5, { blockedBy: ["4"], blocks: ["4"] }),
  };

  test("names each fault, and mends those with one right answer", async () => {
    const { list, file } = await listOf(tangle);
    mkdirSync(file("3.json.lock"));
    utimesSync(file("3.json.lock"), 0, 0);
    writeFileSync(file("2.json.bak"), "mine");
    const kindsOf = (problems) => problems.map(({ kind }) => kind).sort();
    const found = await list.doctor();
    expect(kindsOf(found)).toEqual([
      "cycle",
      "dangling_edge",
      "leftover",
      "leftover",
      "one_sided_edge",
      "one_sided_edge",
    ]);
    expect(read(file("1.json"))).toEqual(tangle[1]);

    expect(kindsOf((await list.doctor({ fix: true })).filter(({ fixed }) => !fixed))).toEqual([
      "cycle",
      "leftover",
    ]);
    expect(kindsOf(await list.doctor())).toEqual(["cycle", "leftover"]);
    expect(
      (await list.list()).tasks.map(({ blockedBy, blocks }) => `${blockedBy}>${blocks}`),
    ).toEqual([">2", "1>", ">", "5>5", "4>4"]);
    expect((await list.history({ taskId: 2 })).entries[0].changes.blockedBy.removed).toEqual([
      "99",
    ]);
  });

  test("is not needed for the other calls to cope", async () => {
    const { list, warnings } = await listOf(tangle);
    expect((await list.ready()).tasks.map(({ id }) => id)).toEqual(["1", "3"]);
    await list.update(3, { addBlockedBy: [4] });
    await list.delete(1);
    expect(await list.get(2)).toMatchObject({ stage: "ready", blockedBy: ["99"] });
    expect(warnings).toEqual([expect.stringContaining("#99")]);
  });
});
