import { chownSync, existsSync, readdirSync, statSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
import { storm } from "./soak/storm.mjs";
import { takeover } from "./soak/takeover.mjs";
import { interceptedStore, scratchList, startProgram } from "./support/programs.js";

test("a storm of kills loses nothing that was acknowledged", async () => {
  const { kills, acknowledged } = await storm(30, 1);
  expect(kills).toBe(30);
  expect(acknowledged).toBeGreaterThanOrEqual(30);
});

test("sixteen processes that race for a dead holder's lock are never inside together", async () => {
  expect((await takeover(10, 16)).entries).toBe(160);
});

test("eight processes create 25 tasks each, and get 200 ids", async () => {
  const { list, dir } = await scratchList();
  const code = `for (let n = 0; n < 25; n++) await list.create({ subject: list.agent + n });`;
  const programs = Array.from({ length: 8 }, (_, at) => startProgram(dir, code, `agent-${at}-`));
  expect(await Promise.all(programs.map(({ ended }) => ended))).toEqual(Array(8).fill(0));
  const { tasks } = await list.list();
  expect(new Set(tasks.map(({ subject }) => subject)).size).toBe(200);
  expect(tasks.at(-1).id).toBe("200");
});

test("a status from one process and a note from another are both kept, 50 times", async () => {
  const { list, dir } = await scratchList();
  await list.create({ subject: "Shared" });
  const noter = startProgram(
    dir,
    `for await (const _ of process.stdin) { await list.note(1, "n"); say("noted"); }`,
  );
  for (let round = 1; round <= 50; round++) {
    const status = round % 2 ? "completed" : "pending";
    noter.child.stdin.write("go");
    await Promise.all([list.update(1, { status }), noter.nextLine()]);
    expect(await list.get(1)).toMatchObject({ status, notes: { length: round } });
  }
});

test("a reader never sees one end of an edge that another process keeps moving", async () => {
  const { list, dir } = await scratchList();
  await list.plan([{ subject: "A" }, { subject: "B" }, { subject: "C" }]);
  const writer = startProgram(
    dir,
    `for (let n = 0; n < 150; n++) await list.update(3, { addBlockedBy: [1 + (n % 2)], removeBlockedBy: [2 - (n % 2)] });`,
  );
  const seen = new Set();
  while (writer.child.exitCode === null) {
    const reader = seen.size % 2 ? list : (await scratchList({ dir, oneShot: true })).list;
    const [a, b, c] = (await reader.list()).tasks;
    seen.add(`${a.blocks}|${b.blocks}|${c.blockedBy}`);
    if (reader !== list) await reader.close();
  }
  seen.delete("||");
  expect([...seen].filter((state) => state !== "3||1" && state !== "|3|2")).toEqual([]);
  expect(seen.size).toBeGreaterThan(0);
});

test("a waiting claim gets the task and notes of an agent that is killed", async () => {
  const { list, dir } = await scratchList();
  await list.create({ subject: "A" });
  const agent = startProgram(
    dir,
    `await list.claim(); await list.note(1, "halfway"); say("claimed"); process.stdin.resume();`,
  );
  await agent.nextLine();
  expect(await list.claim()).toBeUndefined();
  const waiting = list.claim({ wait: true });
  agent.child.kill("SIGKILL");
  expect(await waiting).toMatchObject({
    owner: "alice",
    notes: [{ text: "halfway", author: "bob" }],
  });
});

test("a task assigned to a generated name goes free when that process ends", async () => {
  const { list, dir } = await scratchList();
  const agent = startProgram(
    dir,
    `await list.create({ subject: "A" }); say(list.agent); process.stdin.resume();`,
    null,
  );
  await list.update(1, { owner: await agent.nextLine() });
  expect(await list.claim()).toBeUndefined();
  agent.child.kill("SIGKILL");
  expect((await list.claim({ wait: true })).id).toBe("1");
});

test("an open list, a subscription and a live view keep no process alive", async () => {
  const { dir } = await scratchList();
  const code = `await list.create({ subject: "A" }); await list.claim(); list.subscribe(() => {}); list.live().subscribe(() => {});`;
  expect(await startProgram(dir, code).ended).toBe(0);
});

test("importing the package and reading hook no signal", async () => {
  const { dir } = await scratchList();
  expect(
    await startProgram(dir, `await list.list(); say(process.listenerCount("SIGINT"));`).nextLine(),
  ).toBe("0");
});

test("a claim does not pass over a task for having been noted while it looked", async () => {
  const { list, dir, file } = await scratchList();
  await list.plan([
    { subject: "Urgent", priority: 0 },
    { subject: "Some day", priority: 4 },
  ]);
  const other = (await scratchList({ dir, agent: "bob", oneShot: true })).list;
  let noted: Promise<unknown> | undefined;
  const store = interceptedStore(file(""), async (operation, reader) => {
    noted ??= other.note(1, "Still free");
    await noted;
    return operation(reader);
  });
  const { list: claimer } = await scratchList({ store });
  expect(await claimer.claim()).toMatchObject({ subject: "Urgent" });
});

test("a claim finds nothing only after catching up on what was committed while it read", async () => {
  const { list: other, file } = await scratchList();
  await other.create({ subject: "Held", hold: "Wait" });
  let freed: Promise<unknown> | undefined;
  const freeAfterIndexing = async (operation, reader) => {
    await reader.index();
    freed ??= other.update(1, { hold: "" });
    await freed;
    return operation(reader);
  };
  const store = interceptedStore(file(""), freeAfterIndexing, { oneShot: true });
  expect(await (await scratchList({ store })).list.claim()).toMatchObject({ id: "1" });
});

test("a read that other writers keep overtaking is still consistent", async () => {
  const { list: writer, file } = await scratchList();
  await writer.plan([{ subject: "0" }, { subject: "0" }]);
  let round = 0;
  let writing: Promise<unknown> = Promise.resolve();
  const store = interceptedStore(file(""), async (operation, reader) => {
    await reader.get(["1"]);
    const changes = { subject: String(++round) };
    writing = writer.updateMany([1, 2].map((id) => ({ id, changes })));
    // Once the reader holds the list lock, the writer has to wait for it.
    if (!existsSync(file(".lock.lock"))) await writing;
    return operation(reader);
  });
  const [first, second] = await store.read((reader) => reader.get(["1", "2"]));
  await writing;
  expect(round).toBeGreaterThan(1);
  expect(first.subject).toBe(second.subject);
});

test("what root writes in another user's list belongs to that user", async ({ skip }) => {
  skip(process.geteuid() !== 0, "only root can give files away");
  const dir = scratchFolder();
  chownSync(dir, 65534, 65534);
  const { list } = await scratchList({ dir });
  await list.plan([{ subject: "A", owner: "bob" }, { subject: "B" }]);
  await list.complete(2);
  await list.archive();
  await list.note(1, "From root");
  const files = readdirSync(dir, { recursive: true });
  expect(files).toContain("demo/.archive/2.json");
  expect(files.filter((name) => statSync(path.join(dir, name)).uid !== 65534)).toEqual([]);
});
