import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { timeOnce } from "../frame/measure.mjs";
import { homeWith, workload } from "../frame/workload.mjs";
import { peers } from "../peers/index.mjs";
import * as ours from "../peers/ours.mjs";
import { race } from "./team/race.mjs";

export const title =
  "processes claim and complete a whole list through the library, then race through MCP";

const agent = fileURLToPath(new URL("team/agent.mjs", import.meta.url));

/** Reports how we and each peer fare in a race. Gives the rate of the fastest peer, as a baseline. */
async function raceAll({ quick, report, hasPeers }) {
  const terms = quick ? { agents: 2, size: 6 } : { agents: 10, size: 200 };
  const our = await race(ours, terms);
  const rivals = [];
  for (const peer of hasPeers ? peers : []) rivals.push(await race(peer, terms));
  const rows = [
    ["lost", `create ${terms.size} tasks: lost`, "tasks", 0],
    ["takenTwice", `take ${terms.size} tasks: taken twice`, "tasks", 0],
    ["failedCalls", "do both: failed calls", "calls", 0],
    ["rate", `take ${terms.size} tasks: completed`, "tasks/s"],
  ];
  for (const [key, doing, unit, atMost] of rows) {
    const result = { what: `${terms.agents} agents ${doing}`, ours: our[key], unit };
    report({ ...result, atMost });
    for (const rival of rivals) {
      const against = key in rival.outOf ? `${rival.name}, of ${rival.outOf[key]}` : rival.name;
      report({ ...result, against, baseline: rival[key] });
    }
  }
  const [best] = rivals.toSorted((a, b) => b.rate - a.rate);
  return best && { against: `${best.name} on ${terms.size}`, baseline: best.rate, atLeast: 15 };
}

export async function run({ quick, report, hasPeers }) {
  const target = (await raceAll({ quick, report, hasPeers })) ?? {};
  const size = quick ? 100 : 10_000;
  for (const processes of quick ? [3] : [10, 32]) {
    const { env } = await homeWith(workload(size, { completed: 0 }));
    const takenBy = async (_, at) => {
      const child = fork(agent, [`agent-${at}`], { env });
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
      ...(processes === 10 && target),
    });
  }
}
