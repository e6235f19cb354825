import { statuses } from "@tasks/core";
import { defineCommand } from "../framework/command.js";
import { UsageError } from "../framework/errors.js";
import {
  fieldOptions,
  flattenIds,
  forceOption,
  idsArgument,
  idsOption,
  statusOption,
} from "../tasks/fields.js";
import { updateOutcome } from "../tasks/update-outcome.js";

export default defineCommand({
  details: 'All changes take effect together, or none does. An empty value, "", clears a field.',
  arguments: { ids: idsArgument },
  options: {
    subject: { value: "TEXT", help: "A short title" },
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
    result: { value: "TEXT", help: "The outcome" },
    force: forceOption,
  },
  examples: [
    "tasks update 3 --after 1,2 -p 0",
    "tasks update 3,4,7 --owner alice",
    'tasks update 3 --hold "Waiting for the API key"',
  ],
  async run({ ids, ...changes }, context) {
    const { after, before, notAfter, notBefore, label, unlabel, hold, unhold, ...fields } = changes;
    if (Object.keys(changes).length === 0)
      throw new UsageError("Say what to change, such as --status.");
    if (unhold && hold !== undefined) throw new UsageError("Give --hold or --unhold, not both.");
    const shared = {
      ...fields,
      addBlockedBy: after?.flat(),
      addBlocks: before?.flat(),
      removeBlockedBy: notAfter?.flat(),
      removeBlocks: notBefore?.flat(),
      addLabels: label,
      removeLabels: unlabel,
      hold: unhold ? "" : hold,
    };
    const updates = flattenIds(ids).map((id) => ({ id, changes: shared }));
    const list = await context.openList();
    return updateOutcome(await list.updateMany(updates));
  },
});
