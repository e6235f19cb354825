import assert from "node:assert/strict";
import { summarize, timeOnce } from "../frame/measure.mjs";
import { withPueue } from "../frame/pueue.mjs";
import { homeWith, workload } from "../frame/workload.mjs";

export const title = "tasks work --run true, compared with pueue (if it is on the PATH)";

/** From the command's start to its exit, on a new list each time. */
async function timeWork(tasks, rounds, ...options) {
  const times = [];
  for (let round = 0; round < rounds; round++) {
    const scratch = await homeWith(tasks);
    let output;
    times.push(
      await timeOnce(() => {
        output = scratch.tasks("work", "--run", "true", "--json", ...options);
      }),
    );
    assert.equal(JSON.parse(output).completed.length, tasks.length);
  }
  return summarize(times);
}

/** Uses pueue's own start and end times, so that adding the tasks is not counted. */
function timePueueChain(pueue, length) {
  pueue("pause");
  let last = pueue("add", "--print-task-id", "true").trim();
  for (let added = 1; added < length; added++) {
    last = pueue("add", "--print-task-id", "--after", last, "--", "true").trim();
  }
  pueue("start");
  pueue("wait", "--quiet", last);
  const ends = Object.values(JSON.parse(pueue("status", "--json")).tasks).map(
    ({ status }) => status.Done,
  );
  assert.equal(ends.filter(({ result }) => result === "Success").length, length);
  return Date.parse(ends.at(-1).end) - Date.parse(ends[0].start);
}

export async function run({ quick, report }) {
  const [length, size, rounds] = quick ? [3, 10, 1] : [200, 1000, 5];
  const chain = Array.from({ length }, (_, at) => ({
    key: at + 1,
    subject: `Link ${at + 1}`,
    blockedBy: at === 0 ? [] : [at],
  }));
  const ours = await timeWork(chain, rounds);
  const baseline = await withPueue((pueue) => timePueueChain(pueue, length));
  const comparison = baseline && { against: "pueue", baseline, atMost: 1 / 20 };
  report({ what: `a chain of ${length}`, ours, ...comparison });
  report({
    what: `a graph of ${size.toLocaleString("en")}, 4 at a time`,
    ours: await timeWork(workload(size, { completed: 0 }), Math.min(rounds, 3), "-j", 4),
  });
}
