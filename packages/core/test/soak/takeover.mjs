// Processes race for the lock of a holder that was killed with -9, and prove that they were alone.
// Usage, after a build: node packages/core/test/soak/takeover.mjs [ROUNDS] [RACERS]
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { createFileStore } from "../../dist/index.js";

const self = fileURLToPath(import.meta.url);

/** An exclusive change runs its decision under the list's lock. */
function underLock(store, work) {
  return store.change(async () => ({ value: work() }), { exclusive: true });
}

function race(store, folder) {
  const witness = path.join(folder, ".inside");
  const stayInside = () => {
    // This throws if another process is inside too.
    mkdirSync(witness);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    rmdirSync(witness);
  };
  process.on("message", () =>
    underLock(store, stayInside).then(
      () => process.send({ at: Date.now() }),
      (error) => process.send({ error: error.message }),
    ),
  );
  process.send({});
}

export async function takeover(rounds, racerCount) {
  const folder = mkdtempSync(path.join(tmpdir(), "tasks-takeover-"));
  const start = (role) => fork(self, [role, folder], { execArgv: [] });
  const racers = Array.from({ length: racerCount }, () => start("--racer"));
  const replies = () => Promise.all(racers.map(async (racer) => (await once(racer, "message"))[0]));
  let [entries, slowestTakeoverMs] = [0, 0];
  try {
    await replies();
    for (let round = 0; round < rounds; round++) {
      assert.equal((await once(start("--holder"), "exit"))[1], "SIGKILL");
      const died = Date.now();
      for (const racer of racers) racer.send("go");
      const outcomes = await replies();
      assert.deepEqual(
        outcomes.flatMap(({ error }) => error ?? []),
        [],
      );
      entries += outcomes.length;
      slowestTakeoverMs = Math.max(
        slowestTakeoverMs,
        Math.min(...outcomes.map(({ at }) => at)) - died,
      );
    }
    return { entries, slowestTakeoverMs };
  } finally {
    for (const racer of racers) racer.kill("SIGKILL");
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

if (process.argv[1] === self) {
  const [first = "300", second = "16"] = process.argv.slice(2);
  if (first === "--racer") race(createFileStore({ folder: second }), second);
  else if (first === "--holder") {
    await underLock(createFileStore({ folder: second }), () =>
      process.kill(process.pid, "SIGKILL"),
    );
  } else console.log(await takeover(Number(first), Number(second)));
}
