import { statuses } from "@tasks/core";
import { defineCommand } from "../framework/command.js";
import { UsageError } from "../framework/errors.js";
import { fieldOptions, forceOption, idArgument, idsOption, statusOption } from "../tasks/fields.js";
import { formatUpdate } from "../tasks/update-text.js";

export default defineCommand({
  details: 'All changes take effect together, or none does. An empty value, "", clears a field.',
  arguments: { id: idArgument },
  options: {
    subject: { value: "TEXT", help: "What is to be done" },
    status: statusOption([...statuses, "deleted"], "The new status"),
    ...fieldOptions,
    parent: {
      ...fieldOptions.parent,
      parse: (text: string, name: string): string => text && fieldOptions.parent.parse(text, name),
    },
    notAfter: idsOption("No longer wait for these tasks"),
    notBefore: idsOption("Make these tasks no longer wait for it"),
    unlabel: { value: "LABEL", many: true, help: "Remove a label; may be repeated" },
    unhold: { help: "Clear the hold" },
    note: { value: "TEXT", help: "Add a note" },
    result: { value: "TEXT", help: "What came of it" },
    force: forceOption,
  },
  examples: [
    "tasks update 3 --after 1,2 -p 0",
    "tasks update 3 --owner alice",
    'tasks update 3 --hold "Waiting for the API key"',
  ],
  async run({ id, ...changes }, context) {
    const { after, before, notAfter, notBefore, label, unlabel, hold, unhold, ...fields } = changes;
    if (Object.keys(changes).length === 0)
      throw new UsageError("Say what to change, such as --status.");
    if (unhold && hold !== undefined) throw new UsageError("Give --hold or --unhold, not both.");
    const list = await context.openList();
    const update = await list.update(id, {
      ...fields,
      addBlockedBy: after?.flat(),
      addBlocks: before?.flat(),
      removeBlockedBy: notAfter?.flat(),
      removeBlocks: notBefore?.flat(),
      addLabels: label,
      removeLabels: unlabel,
      hold: unhold ? "" : hold,
    });
    return { json: update, text: () => formatUpdate(update) };
  },
});
