import assert from "node:assert/strict";
import { timeInTurn } from "../frame/measure.mjs";
import { cliOf } from "../frame/scratch.mjs";
import { homeWith, workload } from "../frame/workload.mjs";
import { assertNamesReadyTask, openEach, peers } from "../peers/index.mjs";

export const title = "one-shot commands, compared with node -e 0 and the peers";

const isPeerCommand = (work) => work.includes(" by ");

function getTarget(command, size) {
  if (size > 10_000) return undefined;
  if (["add", "show", "update", "done"].includes(command)) return 2.5;
  if (["list", "ready", "claim"].includes(command)) return size <= 1000 ? 3 : 6;
  return undefined;
}

/** A peer's `add` and `ready` to be timed, and a check that every added task was kept. */
function createPeerCase({ name, commands, run, stored }, plan) {
  const start = ([program, ...words]) => run(program, words);
  let added = 0;
  return {
    works: [
      [`ready by ${name}`, () => assertNamesReadyTask(start(commands.ready()), plan)],
      [`add by ${name}`, () => start(commands.create(`A new task ${++added}`))],
    ],
    check: () => assert.equal(stored().length, plan.length + added, `${name} did not add`),
  };
}

/** The commands to be timed, run by `tasks` on a list of this size. */
function createCommands(tasks, size) {
  let claimed;
  return {
    add: () => tasks("add", "A new task"),
    show: (round) => tasks("show", size - round),
    update: (round) => tasks("update", size - round, "--subject", "Renamed"),
    list: () => tasks("list"),
    ready: () => tasks("ready"),
    status: () => tasks("status"),
    prime: () => tasks("prime"),
    claim: () => {
      claimed = JSON.parse(tasks("claim", "--json")).task.id;
    },
    done: () => tasks("done", claimed),
  };
}

/** The same commands by another build, on a list of its own. */
async function createBaselineWorks(checkout, plan) {
  const { run } = await homeWith(plan);
  const tasks = (...args) => run(process.execPath, [cliOf(checkout), ...args.map(String)]);
  const commands = Object.entries(createCommands(tasks, plan.length));
  return Object.fromEntries(commands.map(([name, work]) => [`${name} by ${checkout}`, work]));
}

export async function run({ sizes, quick, report, hasPeers, options }) {
  for (const size of sizes) {
    const plan = workload(size);
    const { tasks, bareNode } = await homeWith(plan);
    const openPeers = await openEach(hasPeers ? peers : [], plan);
    const peerCases = openPeers.map((peer) => createPeerCase(peer, plan));
    const baselineWorks = options.baseline ? await createBaselineWorks(options.baseline, plan) : {};
    const { node, ...times } = await timeInTurn(
      {
        node: bareNode,
        ...createCommands(tasks, size),
        ...baselineWorks,
        ...Object.fromEntries(peerCases.flatMap(({ works }) => works)),
      },
      {
        rounds: quick ? 2 : 21,
        warmUp: quick ? 0 : 2,
        budgetOf: (name) => (isPeerCommand(name) && !(name in baselineWorks) ? 1000 : undefined),
      },
    );
    for (const { check } of peerCases) check();
    for (const [command, ours] of Object.entries(times).filter(([name]) => !isPeerCommand(name))) {
      const what = `${command}, ${size.toLocaleString("en")} tasks`;
      report({
        what,
        ours,
        against: "node -e 0",
        baseline: node,
        atMost: getTarget(command, size),
      });
      for (const name of [...openPeers.map((peer) => peer.name), options.baseline]) {
        const baseline = times[`${command} by ${name}`];
        if (baseline) report({ what, ours, against: name, baseline });
      }
    }
  }
}
