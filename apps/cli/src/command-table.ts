import type { Command } from "./frame/command.js";

export interface CommandEntry {
  summary: string;
  load: () => Promise<{ default: Command }>;
}

/** Every command, under its heading in the help. A command's code is loaded when it is called. */
export const commandGroups: Record<string, Record<string, CommandEntry>> = {
  Plan: {
    add: { summary: "Add a task", load: () => import("./commands/add.js") },
  },

  Look: {
    // show, list, ready, watch, graph, board
  },

  Work: {
    // claim, done, work
  },

  "Run in the background": {
    // run, ps, output, stop, pause, resume, clean
  },

  "Move tasks in and out": {
    // import, export
  },

  "Connect agents": {
    // mcp, setup, prime
  },

  Maintain: {
    help: { summary: "Explain a command", load: () => import("./commands/help.js") },
  },
};

export const commandTable: ReadonlyMap<string, CommandEntry> = new Map(
  Object.values(commandGroups).flatMap(Object.entries<CommandEntry>),
);
