// Kills concurrent writers with -9, over and over, and checks the list against what they were told.
// Usage, after a build: node packages/core/test/soak/storm.mjs [KILLS] [SEED]
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { openTaskList } from "../../dist/index.js";

const self = fileURLToPath(import.meta.url);
const writers = 4;

function seeded(seed) {
  let state = seed * 7919 + 1;
  return (below) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % below;
  };
}

async function write(dir, seed) {
  const random = seeded(seed);
  const list = await openTaskList({ dir, list: "storm", agent: `writer-${seed}`, env: {} });
  const acknowledge = (fact) =>
    appendFileSync(path.join(dir, "facts"), `${JSON.stringify({ ...fact, at: Date.now() })}\n`);
  for (let step = 0; ; step++) {
    const name = `${seed}.${step}`;
    const shared = 1 + random(3);
    const pair = await list.plan([
      { key: "first", subject: `${name} first` },
      { subject: `${name} second`, blockedBy: random(4) ? ["first"] : ["first", shared] },
    ]);
    acknowledge({ created: pair.map(({ id, subject }) => [id, subject]) });
    if (step === 0) process.send("writing");
    await list.note(shared, name);
    acknowledge({ note: name, on: String(shared) });
    await list.complete(pair[0].id);
    acknowledge({ completed: pair[0].id });
    const { id } = await list.create({ subject: `${name} doomed`, blocks: [pair[1].id] });
    acknowledge({ used: id });
    await list.delete(id, { force: true });
    acknowledge({ deleted: id });
    if (random(10) === 0) await list.archive();
  }
}

function assertWhole(tasks) {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  for (const { id, blocks, blockedBy } of tasks) {
    for (const other of blocks)
      assert.ok(byId.get(other)?.blockedBy.includes(id), `half edge ${id} > ${other}`);
    for (const other of blockedBy)
      assert.ok(byId.get(other)?.blocks.includes(id), `half edge ${other} > ${id}`);
  }
  const count = (word) => tasks.filter(({ subject }) => subject.endsWith(word)).length;
  assert.equal(count("first"), count("second"), "half a plan");
  return byId;
}

function assertKept(facts, byId) {
  const ids = facts.flatMap(({ created = [], used = [] }) =>
    created.map(([id]) => id).concat(used),
  );
  assert.equal(new Set(ids).size, ids.length, "an id was given twice");
  for (const { created = [], note, on, completed, deleted } of facts) {
    for (const [id, subject] of created) assert.equal(byId.get(id)?.subject, subject);
    if (note)
      assert.ok(
        byId.get(on).notes.some(({ text }) => text === note),
        `note ${note} is lost`,
      );
    if (completed) assert.equal(byId.get(completed).status, "completed");
    if (deleted) assert.ok(!byId.has(deleted), `#${deleted} came back`);
  }
}

export async function storm(kills, seed) {
  const dir = mkdtempSync(path.join(tmpdir(), "tasks-storm-"));
  const random = seeded(seed);
  const list = await openTaskList({ dir, list: "storm", agent: "reader", env: {} });
  await list.plan(["a", "b", "c"].map((subject) => ({ subject })));
  const children = new Set();
  let started = 0;
  const slot = async () => {
    while (started < kills) {
      const child = fork(self, ["--writer", dir, String(seed * 100_000 + started++)], {
        execArgv: [],
      });
      children.add(child);
      const exit = once(child, "exit");
      await Promise.race([once(child, "message"), exit]);
      await sleep(random(40));
      child.kill("SIGKILL");
      assert.equal((await exit)[1], "SIGKILL", "a writer failed by itself");
      children.delete(child);
      assert.deepEqual((await list.list({ limit: 0 })).warnings, []);
    }
  };
  try {
    await Promise.all(Array.from({ length: writers }, slot));
    const facts = readFileSync(path.join(dir, "facts"), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    assertKept(facts, assertWhole((await list.dump()).tasks));
    await list.doctor({ fix: true });
    assert.deepEqual(await list.doctor(), []);
    assertKept(facts, assertWhole((await list.dump()).tasks));
    const longestPauseMs = facts.reduce(
      (most, { at }, n) => Math.max(most, at - (facts[n - 1]?.at ?? at)),
      0,
    );
    return { kills: started, acknowledged: facts.length, longestPauseMs };
  } finally {
    started = kills;
    for (const child of children) child.kill("SIGKILL");
    await list.close();
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  }
}

if (process.argv[1] === self) {
  const [first = "1000", second = "1", third] = process.argv.slice(2);
  if (first === "--writer") await write(second, Number(third));
  else console.log(await storm(Number(first), Number(second)));
}
