import { summarize } from "../frame/measure.mjs";
import { checkout } from "../frame/scratch.mjs";
import { peers } from "../peers/index.mjs";
import * as ours from "../peers/ours.mjs";
import { drain } from "./team/drain.mjs";
import { race } from "./team/race.mjs";

export const title =
  "processes claim and complete a whole list through the library, then race through MCP";

export const defaultSizes = [10_000];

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

export async function run({ sizes, quick, report, hasPeers, options }) {
  const peerTarget = await raceAll({ quick, report, hasPeers });
  const against = options.baseline;
  for (const size of sizes) {
    for (const processes of quick ? [3] : [10, 32]) {
      const [own, other] = [[], []];
      for (let round = 0; round < (against && !quick ? 3 : 1); round++) {
        own.push(await drain(checkout, size, processes));
        if (against) other.push(await drain(against, size, processes));
      }
      const of = (drains, key) => summarize(drains.map((each) => each[key]));
      const what = `${processes} processes, ${size.toLocaleString("en")} tasks`;
      const rate = { what: `${what}, none twice`, ours: of(own, "rate"), unit: "tasks/s" };
      report({ ...rate, ...(processes === 10 && peerTarget) });
      if (!against) continue;
      report({ ...rate, against, baseline: of(other, "rate"), atLeast: 0.9 });
      const cpu = { ours: of(own, "cpuMs"), against, baseline: of(other, "cpuMs") };
      report({ what: `${what}: processor time per task`, ...cpu });
    }
  }
}
