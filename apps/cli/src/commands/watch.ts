import { defineCommand } from "../framework/command.js";
import { wholeNumber } from "../framework/values.js";
import { getStatus } from "../live/overview.js";
import { createPlainView, createTerminalView } from "../live/views.js";
import { openRuntime } from "../runs/runtime.js";
import { renderRuns, reportRunChanges } from "../runs/watch-runs.js";
import { print } from "../terminal/output.js";
import { isTerminal } from "../terminal/style.js";

export default defineCommand({
  details:
    "Press q or Ctrl-C to quit. Piped, it prints a line for each change.\n" +
    "With --json it prints the same as `tasks status --json`.",
  options: {
    rows: { value: "N", parse: wholeNumber(1), help: "Show at most this many tasks" },
    untilDone: { help: "Exit when every task is completed" },
  },
  examples: ["tasks watch", "tasks watch --until-done | tee progress.log"],
  async run({ rows, untilDone }, context) {
    if (context.json) return getStatus(await context.openList(), context.listOptions, rows);
    const list = await context.openList({ oneShot: false, onWarning: () => {} });
    // Fail now if the list cannot be read. The live view would retry forever.
    await list.list({ limit: 0 });

    const live = list.live();
    const interrupted = context.interrupted();
    await new Promise<void>((quit) => {
      void interrupted.then(quit);
      const runs = openRuntime(list.settings).live();
      // The terminal view redraws on a timer, so it only needs the snapshot to stay current.
      context.atEnd(isTerminal() ? runs.subscribe(() => {}) : reportRunChanges(runs, print));
      const footer = (width: number, height: number): string[] => renderRuns(runs, width, height);
      const options = { title: list.settings.list, rows, quit, footer };
      const view = (isTerminal() ? createTerminalView : createPlainView)(live.getSnapshot, options);
      context.atEnd(view.close);
      const unsubscribe = live.subscribe(() => {
        view.update();
        const { counts, warnings } = live.getSnapshot();
        if (untilDone && counts.completed === counts.total && warnings.length === 0) quit();
      });
      context.atEnd(unsubscribe);
    });
    return undefined;
  },
});
