import type { TaskList } from "@tasks/core";
import type { Outcome } from "../framework/command.js";
import { findAttention, formatAttention } from "../tasks/attention.js";
import { withoutLongTexts } from "../tasks/page.js";
import { getTerminalWidth, style } from "../terminal/style.js";
import { renderFrame } from "./render.js";

/** The result of `tasks status`: what needs a person, one frame of the live view, and hints. */
export async function getStatus(
  list: TaskList,
  listOptions: string[],
  rows?: number,
): Promise<Outcome> {
  const { counts, shown, overflow, warnings } = await list.overview({ rows });
  const attention = await findAttention(list, listOptions);
  const { total } = counts;
  const title = list.settings.list;
  const more = overflow && `Showing ${shown.length} of ${total}. For all of them: tasks list --all`;
  const hints = [
    counts.ready + counts.abandoned > 0 && "tasks claim takes the next task.",
    overflow && "tasks list --all shows all.",
    total > 0 && counts.completed === total && "tasks archive clears the list.",
    "tasks --help explains the rest.",
  ];
  return {
    json: {
      list: title,
      counts,
      attention: attention.tasks.map(withoutLongTexts),
      tasks: shown.map(withoutLongTexts),
      total,
      more,
      warnings,
    },
    text: () => [
      ...formatAttention(attention),
      ...renderFrame(
        { tasks: shown, counts, overflow },
        { title, width: getTerminalWidth(), rows, still: true },
      ),
      "",
      style.dim(hints.filter(Boolean).slice(0, 2).join(" ")),
    ],
  };
}
