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
    // show, list, ready, watch, board
    graph: { summary: "Draw what waits for what", load: () => import("./commands/graph.js") },
  },

  Work: {
    // claim, done, work
  },

  "Run in the background": {
    // run, ps, output, stop, pause, resume, clean
  },

  "Move tasks in and out": {
    import: {
      summary: "Bring in a plan, another tool's tasks or a backup",
      load: () => import("./commands/import.js"),
    },
    export: {
      summary: "Write a backup, or a Markdown checklist",
      load: () => import("./commands/export.js"),
    },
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
