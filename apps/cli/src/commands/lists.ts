import { type Counts, resolveSettings, singleLine, useListForProject } from "@tasks/core";
import { defineCommand } from "../framework/command.js";
import type { Context } from "../framework/context.js";
import { quoted, UsageError } from "../framework/errors.js";
import { getListNames } from "../framework/store.js";
import { joinFacts } from "../tasks/rows.js";
import { formatUnfinishedCounts } from "../tasks/stages.js";
import { table } from "../terminal/layout.js";
import { warn } from "../terminal/output.js";
import { getTerminalWidth, style } from "../terminal/style.js";

interface Summary {
  name: string;
  current: boolean;
  counts?: Counts;
  /** Why the list cannot be read. */
  problem?: string;
}

export default defineCommand({
  details: "A star marks the list that commands use here. Choose another with --list.",
  options: {
    use: { value: "NAME", help: "Make it this project's list, and merge the current one into it" },
  },
  examples: ["tasks lists", "tasks lists --use my-app-3k9x2q1z"],
  async run({ use }, context) {
    if (use !== undefined) await adoptList(context, use);
    const { dir, databaseUrl, list: current } = context.settings;
    const lists: Summary[] = [];
    for (const name of await getListNames(context.settings)) {
      lists.push({ name, current: name === current, ...(await countTasks(context, dir, name)) });
    }
    return {
      json: { lists, current, dir },
      text: () =>
        lists.length > 0
          ? table(lists.map(toRow), { width: getTerminalWidth() })
          : `No lists yet in ${databaseUrl ? "the database" : singleLine(dir)}.`,
    };
  },
});

async function adoptList(context: Context, list: string): Promise<void> {
  const settings = resolveSettings({ ...context.settingsOptions, list, oneShot: true });
  if (!(await getListNames(settings)).includes(settings.list)) {
    throw new UsageError(
      `There is no list named ${quoted(list)}. To see the names, run: tasks lists`,
    );
  }
  await useListForProject(settings, { onWarning: warn });
}

async function countTasks(context: Context, dir: string, name: string): Promise<Partial<Summary>> {
  try {
    const list = await context.openList({ dir, list: name });
    return { counts: await list.counts().finally(() => list.close()) };
  } catch (error) {
    return { problem: (error as Error).message };
  }
}

function toRow({ name, current, counts, problem = "" }: Summary): string[] {
  return [
    current ? `${style.green("*")} ${style.bold(singleLine(name))}` : `  ${singleLine(name)}`,
    counts
      ? joinFacts([`${counts.completed}/${counts.total} done`, ...formatUnfinishedCounts(counts)])
      : style.red(singleLine(problem)),
  ];
}
