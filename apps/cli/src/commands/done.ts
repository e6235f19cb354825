import { defineCommand } from "../framework/command.js";
import { forceOption, idArgument } from "../tasks/fields.js";
import { formatUpdate } from "../tasks/update-text.js";

export default defineCommand({
  arguments: { id: idArgument },
  options: {
    result: { short: "r", value: "TEXT", help: "What came of it, for the tasks that waited" },
    force: forceOption,
  },
  examples: ['tasks done 1 --result "Three tables; see db/schema.sql"'],
  async run({ id, ...options }, context) {
    const list = await context.openList();
    const update = await list.complete(id, options);
    return { json: update, text: () => formatUpdate(update) };
  },
});
