import { singleLine } from "@tasks/core";
import { defineCommand, type Outcome } from "../framework/command.js";
import type { Context } from "../framework/context.js";
import { UsageError } from "../framework/errors.js";
import { duration } from "../framework/values.js";
import { formatSize } from "../runs/run-table.js";
import { openRuntime } from "../runs/runtime.js";
import { formatCount } from "../terminal/format.js";
import { print } from "../terminal/output.js";

export default defineCommand({
  details:
    "It also empties the install cache, unless you give --older-than.\nWithout it, finished runs are removed after 7 days, or when together they pass 2 GB.",
  options: {
    olderThan: { value: "DURATION", parse: duration, help: "Only runs that ended this long ago" },
    branches: { help: "Instead, remove the branches and workspaces that no unfinished task needs" },
    dryRun: { help: "With --branches: only list them" },
    force: { help: "With --branches: also remove the only copy of a completed task's work" },
  },
  examples: ["tasks clean", "tasks clean --older-than 1d", "tasks clean --branches --dry-run"],
  async run({ olderThan, branches, dryRun, force }, context) {
    if (branches && olderThan !== undefined)
      throw new UsageError("--older-than is for runs, not for --branches.");
    if (branches) return cleanBranches(context, dryRun, force);
    if (dryRun || force) throw new UsageError(`--${force ? "force" : "dry-run"} needs --branches.`);
    const cleaned = await openRuntime(context.settings).clean({ olderThanMs: olderThan });
    const count = formatCount(cleaned.removed.length, "finished run");
    const { clearInstallCache } = await import("@tasks/worker");
    const installBytes = olderThan === undefined ? await clearInstallCache(context.settings) : 0;
    return {
      json: { ...cleaned, installBytes },
      text: () => [
        `Removed ${count}, ${formatSize(cleaned.freedBytes)}`,
        ...(installBytes > 0 ? [`Emptied the install cache, ${formatSize(installBytes)}`] : []),
      ],
    };
  },
});

async function cleanBranches(context: Context, dryRun = false, force = false): Promise<Outcome> {
  const { findLeftovers } = await import("@tasks/worker");
  const list = await context.openList();
  const { branches, workspaces, onlyCopies, remove } = await findLeftovers({ list, force });
  // Listed first, with their commits, so that `git branch NAME COMMIT` can bring one back.
  const lines = [
    ...branches.map(({ name, commit }) => `${singleLine(name)} ${commit.slice(0, 12)}`),
    ...workspaces.map(singleLine),
  ];
  if (!context.json) print(lines);
  if (!dryRun) await remove();
  const counts = `${branches.length} ${branches.length === 1 ? "branch" : "branches"} and ${formatCount(workspaces.length, "workspace")}`;
  return {
    json: { branches, workspaces, onlyCopies, removed: !dryRun },
    text: () => [
      `${dryRun ? "Would remove" : "Removed"} ${counts}`,
      ...onlyCopies.map(
        ({ name }) =>
          `Kept ${singleLine(name)}: it has the only copy of a completed task's work. --force removes it.`,
      ),
    ],
  };
}
