import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { openTaskList } from "@tasks/core";
import { timeOnce } from "../frame/measure.mjs";
import { homeWith, workload } from "../frame/workload.mjs";

export const title = "processes claim and complete a whole list through the library";

const self = fileURLToPath(import.meta.url);

async function work(agent) {
  const list = await openTaskList({ agent });
  const taken = [];
  // Whoever completes a task claims again, so the last of a chain is never left behind.
  for (let task = await list.claim(); task; task = await list.claim()) {
    assert.equal(task.blockerResults.length, task.blockedBy.length);
    taken.push(task.id);
    await list.complete(task.id);
  }
  process.send(taken, () => process.disconnect());
}

export async function run({ quick, report }) {
  const size = quick ? 100 : 10_000;
  for (const processes of quick ? [3] : [10, 32]) {
    const { env } = await homeWith(workload(size, { completed: 0 }));
    const takenBy = async (_, at) => {
      const child = fork(self, [`agent-${at}`], { env });
      const [message, exit] = [once(child, "message"), once(child, "exit")];
      assert.deepEqual(await exit, [0, null]);
      return (await message)[0];
    };
    let taken;
    const milliseconds = await timeOnce(async () => {
      taken = (await Promise.all(Array.from({ length: processes }, takenBy))).flat();
    });
    assert.deepEqual([taken.length, new Set(taken).size], [size, size]);
    report({
      what: `${processes} processes, ${size.toLocaleString("en")} tasks, none twice`,
      ours: size / (milliseconds / 1000),
      unit: "tasks/s",
      atLeast: processes === 10 ? 500 : undefined,
    });
  }
}

if (process.argv[1] === self) await work(process.argv[2]);
