import { defineCommand } from "../framework/command.js";
import { flattenIds, idsArgument } from "../tasks/fields.js";
import { formatNowReady, formatTitle } from "../tasks/rows.js";

export default defineCommand({
  details:
    "Its dependencies are removed and its id is never reused. Its text stays in the history.\n" +
    "Several tasks are deleted together, or none is.",
  arguments: { ids: idsArgument },
  options: {
    purge: { help: "Also erase its history and runs, even if already deleted" },
    force: {
      short: "f",
      help: "Delete it even if someone is working on it, or it is an unfinished plan",
    },
  },
  examples: ["tasks delete 3", "tasks delete 3,4 --purge"],
  async run({ ids: groups, ...options }, context) {
    const ids = flattenIds(groups);
    const list = await context.openList();
    // Loaded only for a purge, because the runtime is slow to load.
    const runs = options.purge ? await import("../runs/purge-runs.js") : undefined;
    const exposure = await runs?.findExposure(list, ids);
    const deletions = await list.deleteMany(ids, options);
    if (exposure) await runs?.purgeRuns(list, exposure);
    const unblocked = [...new Set(deletions.flatMap((deletion) => deletion.unblocked))];
    const tasks = deletions.flatMap(({ task }) => task ?? []);
    return {
      json:
        ids.length === 1
          ? { deleted: ids[0], task: tasks[0], unblocked }
          : { deleted: ids, tasks, unblocked },
      text: () => [
        ...deletions.map(({ task }, at) =>
          task ? `Deleted ${formatTitle(task)}` : `Purged #${ids[at]}`,
        ),
        ...formatNowReady(unblocked),
      ],
    };
  },
});
