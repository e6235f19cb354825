import { removeScratch } from "../frame/scratch.mjs";
import {
  runBatch,
  runBusyCheck,
  runChain,
  runIndependent,
  runManySlots,
  runPlans,
  runRandom,
  runSlowPrepare,
} from "./plan/bounds.mjs";
import { runMemory, runNextTask } from "./plan/growth.mjs";
import { runOrchestrators } from "./plan/orchestrators.mjs";
import { runConflicts, runLargeRepository } from "./plan/workspaces.mjs";

export const title = "from a plan to a merged branch with tasks work";

const cases = {
  independent: runIndependent,
  batch: runBatch,
  chain: runChain,
  random: runRandom,
  plans: runPlans,
  orchestrators: runOrchestrators,
  "large-repository": runLargeRepository,
  conflicts: runConflicts,
  "busy-check": runBusyCheck,
  "many-slots": runManySlots,
  "slow-prepare": runSlowPrepare,
  "next-task": runNextTask,
  memory: runMemory,
};

export async function run(context) {
  const known = Object.keys(cases);
  const names = context.options.cases?.split(",") ?? known;
  const unknown = names.filter((name) => !known.includes(name));
  if (unknown.length > 0)
    throw new Error(`No case is named ${unknown.join(", ")}. There are: ${known.join(", ")}.`);

  for (const name of names) {
    const start = performance.now();
    try {
      await cases[name](context);
    } catch (error) {
      // The other cases' figures are still useful.
      console.error(error);
      process.exitCode = 1;
    }
    removeScratch();
    console.error(`${name} took ${((performance.now() - start) / 1000).toFixed(1)} s`);
  }
}
