import { timeInTurn } from "../frame/measure.mjs";
import { homeWith, workload } from "../frame/workload.mjs";

export const title = "one-shot commands, beside a Node that does nothing";

function targetOf(command, size) {
  if (size > 10_000) return undefined;
  if (!["list", "ready", "claim", "status", "prime"].includes(command)) return 2.5;
  return size <= 1000 ? 3 : 6;
}

export async function run({ sizes, quick, report }) {
  for (const size of sizes) {
    const { tasks, bareNode } = await homeWith(workload(size));
    let claimed;
    const { node, ...commands } = await timeInTurn(
      {
        node: bareNode,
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
      },
      { rounds: quick ? 2 : 21, warmUp: quick ? 0 : 2 },
    );
    for (const [command, ours] of Object.entries(commands)) {
      const what = `${command}, ${size.toLocaleString("en")} tasks`;
      report({ what, ours, against: "node -e 0", baseline: node, atMost: targetOf(command, size) });
    }
  }
}
