import { singleLine, type TaskList } from "@tasks/core";
import { defineCommand, exitCodes, type Outcome } from "../framework/command.js";
import { duration } from "../framework/values.js";
import { formatDetails } from "../tasks/detail.js";
import { idArgument } from "../tasks/fields.js";
import { formatTitle } from "../tasks/rows.js";
import { formatUnfinishedCounts } from "../tasks/stages.js";

export default defineCommand({
  details:
    "If several agents claim at once, only one gets the task. The claim lasts until it is\n" +
    "released or its lease expires. With nothing to claim, the exit code is 3.",
  arguments: { id: { ...idArgument, optional: true, help: "The task (default: the next one)" } },
  options: {
    label: { short: "l", value: "LABEL", help: "Only a task with this label" },
    lease: { value: "DURATION", parse: duration, help: "Let others take it after this long" },
    wait: { short: "w", help: "Wait until there is a task to claim" },
    timeout: { value: "DURATION", parse: duration, help: "Wait, but no longer than this" },
    oneAtATime: { help: "Refuse if you own another unfinished task" },
  },
  examples: [
    "tasks claim",
    "tasks claim 3 --as alice --lease 30m",
    "tasks claim --label review --wait",
  ],
  async run({ lease, wait, timeout, ...options }, context) {
    const list = await context.openList();
    const task = await list.claim({ ...options, leaseMs: lease, wait: timeout ?? wait });
    if (!task) return explainNothingToClaim(list, options.label);
    return { json: { task }, text: () => [`Claimed ${formatTitle(task)}`, ...formatDetails(task)] };
  },
});

async function explainNothingToClaim(list: TaskList, label: string | undefined): Promise<Outcome> {
  const message = `No task ${label ? `with the label ${singleLine(label)} ` : ""}is ready.`;
  // The warnings matter most here: a task that cannot be read may be why nothing is ready.
  const { counts, warnings } = await list.overview({ rows: 0 });
  const rest = formatUnfinishedCounts(counts);
  return {
    exitCode: exitCodes.nothingToClaim,
    json: { task: null, error: { code: "nothing_to_claim", message }, warnings },
    text: () => (rest.length > 0 ? `${message} The list has ${rest.join(", ")}.` : message),
  };
}
