import { type HookCommand, HookCommands, hookEvents, singleLine } from "@tasks/core";
import { defineCommand } from "../framework/command.js";
import { CommandError, UsageError } from "../framework/errors.js";
import { duration } from "../framework/values.js";
import { formatDuration } from "../terminal/format.js";
import { table } from "../terminal/layout.js";

export default defineCommand({
  details:
    "A hook is run by the shell, with the event as JSON on stdin. Exit code 2 blocks the change,\n" +
    "and the caller gets its stderr. `remove` deletes the matching hooks.",
  arguments: {
    action: { optional: true, choices: ["add", "list", "remove"], help: "What to do" },
    event: { optional: true, choices: hookEvents, help: "When the hook runs" },
    command: { optional: true, help: "The shell command, as one string" },
  },
  options: {
    timeout: {
      value: "DURATION",
      parse: duration,
      help: "Block if it takes longer (default: 50s)",
    },
    all: { help: "With remove: every hook of the list" },
  },
  examples: [
    'tasks hooks add TaskCompleted "npm test >&2 || exit 2"',
    "tasks hooks list",
    "tasks hooks remove TaskCompleted",
  ],
  async run({ action = "list", event, command, timeout, all }, context) {
    if (context.settings.socket) {
      throw new CommandError("needs_person", "A task in the sandbox cannot read or change hooks.");
    }
    const commands = new HookCommands(context.settings.folder);
    if (action === "add") {
      if (event === undefined || command === undefined) {
        throw new UsageError(`Give an EVENT (${hookEvents.join(" or ")}) and a COMMAND.`);
      }
      const hook = { event, command, timeoutMs: timeout };
      await commands.add(hook);
      return { json: { hook }, text: () => formatHooks([hook], "Added") };
    }
    if (action === "remove") {
      if (!event && !all && commands.list().length > 1) {
        throw new UsageError("The list has several hooks. Give the EVENT to remove, or --all.");
      }
      const removed = await commands.remove({ event, command });
      if (removed.length === 0 && event) {
        throw new CommandError("hook_not_found", "No hook matches. See: tasks hooks list");
      }
      return { json: { removed }, text: () => formatHooks(removed, "Removed") };
    }
    const hooks = commands.list().filter((hook) => hook.event === (event ?? hook.event));
    return { json: { hooks }, text: () => formatHooks(hooks) };
  },
});

function formatHooks(hooks: HookCommand[], verb = ""): string[] {
  const rows = hooks.map(({ event, command, timeoutMs }) => [
    verb,
    event,
    singleLine(command),
    timeoutMs === undefined ? "" : `(timeout ${formatDuration(timeoutMs)})`,
  ]);
  return rows.length > 0 ? table(rows) : ["No hooks."];
}
