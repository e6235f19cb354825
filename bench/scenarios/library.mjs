import { closeSync, fdatasyncSync, fsyncSync, openSync, renameSync, writeSync } from "node:fs";
import path from "node:path";
import { openTaskList } from "@tasks/core";
import { timeInTurn } from "../frame/measure.mjs";
import { homeWith, workload } from "../frame/workload.mjs";

export const title = "library calls, beside the least that replaces a file durably";

function replaceDurably(folder) {
  const [temporary, file] = ["temporary", "file"].map((name) => path.join(folder, name));
  const descriptor = openSync(temporary, "w");
  writeSync(descriptor, "x".repeat(400));
  fdatasyncSync(descriptor);
  closeSync(descriptor);
  renameSync(temporary, file);
  const folderDescriptor = openSync(folder, "r");
  fsyncSync(folderDescriptor);
  closeSync(folderDescriptor);
}

export async function run({ sizes, quick, report }) {
  for (const size of sizes) {
    const { options, home } = await homeWith(workload(size));
    const list = await openTaskList(options);
    let claimed;
    const { floor, ...calls } = await timeInTurn(
      {
        floor: () => replaceDurably(home),
        get: (round) => list.get(1 + (round % size)),
        list: () => list.list({ limit: 50 }),
        ready: () => list.ready({ limit: 50 }),
        create: () => list.create({ subject: "A new task" }),
        update: (round) => list.update(1 + (round % size), { subject: `Renamed ${round}` }),
        claim: async () => {
          claimed = await list.claim();
        },
        complete: () => list.complete(claimed.id),
      },
      { rounds: quick ? 3 : 101, warmUp: quick ? 0 : 10 },
    );
    await list.close();
    for (const [call, ours] of Object.entries(calls)) {
      report({
        what: `${call}, ${size.toLocaleString("en")} tasks`,
        ours,
        against: "a durable write",
        baseline: floor,
      });
    }
  }
}
