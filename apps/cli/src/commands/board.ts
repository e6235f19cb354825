import { startBoard } from "@tasks/board";
import { singleLine } from "@tasks/core";
import { defineCommand } from "../framework/command.js";
import { wholeNumber } from "../framework/values.js";
import { openRuntime } from "../runs/runtime.js";
import { print } from "../terminal/output.js";
import { style } from "../terminal/style.js";

export default defineCommand({
  details:
    "It prints the page's address and serves it, to this machine only, until Ctrl-C.\n" +
    "The address contains a token: anyone who has it can read and change the list until then.",
  options: {
    port: {
      value: "N",
      parse: wholeNumber(0, 65_535),
      help: "Serve on this port (default: a free one, the same each time)",
    },
  },
  examples: ["tasks board", "tasks board --port 4400"],
  async run({ port }, context) {
    const interrupted = context.interrupted();
    const list = await context.openList();
    const { url, close } = await startBoard({ list, runtime: openRuntime(list.settings), port });
    context.atEnd(close);
    // Fail now if the list cannot be read at all. The page would only keep retrying.
    await list.list({ limit: 0 });

    const name = style.bold(singleLine(list.settings.list));
    const lines = [`The board of ${name} is at ${url}`, style.dim("Press Ctrl-C to stop.")];
    print(context.json ? JSON.stringify({ url }) : lines);
    await interrupted;
    return undefined;
  },
});
