import type { Command } from "./framework/command.js";

export interface CommandEntry {
  summary: string;
  load: () => Promise<{ default: Command }>;
}

/** Every command, under its heading in the help. A command's code is loaded when it is called. */
export const commandGroups: Record<string, Record<string, CommandEntry>> = {
  Plan: {
    add: { summary: "Add a task", load: () => import("./commands/add.js") },
    update: { summary: "Change a task", load: () => import("./commands/update.js") },
    note: { summary: "Add a note to a task", load: () => import("./commands/note.js") },
    delete: { summary: "Delete a task", load: () => import("./commands/delete.js") },
  },

  Look: {
    status: { summary: "Show where the work stands", load: () => import("./commands/status.js") },
    list: { summary: "List tasks", load: () => import("./commands/list.js") },
    ready: {
      summary: "List the tasks that can start now",
      load: () => import("./commands/ready.js"),
    },
    show: { summary: "Show everything about a task", load: () => import("./commands/show.js") },
    watch: { summary: "Follow the list as it changes", load: () => import("./commands/watch.js") },
    graph: { summary: "Draw what waits for what", load: () => import("./commands/graph.js") },
    board: {
      summary: "Serve the list as a live web page",
      load: () => import("./commands/board.js"),
    },
    log: { summary: "Show who changed what, and when", load: () => import("./commands/log.js") },
  },

  Work: {
    claim: { summary: "Take a task and start it", load: () => import("./commands/claim.js") },
    done: { summary: "Complete a task", load: () => import("./commands/done.js") },
    release: { summary: "Give a task back", load: () => import("./commands/release.js") },
    inbox: { summary: "Read your messages", load: () => import("./commands/inbox.js") },
    work: {
      summary: "Take the list to done with commands or agents",
      load: () => import("./commands/work.js"),
    },
  },

  "Run in the background": {
    run: {
      summary: "Start a command, agent or workflow that outlives this one",
      load: () => import("./commands/run.js"),
    },
    ps: { summary: "List the runs", load: () => import("./commands/ps.js") },
    output: { summary: "Read a run's output", load: () => import("./commands/output.js") },
    stop: {
      summary: "End a run and every process of it",
      load: () => import("./commands/stop.js"),
    },
    pause: { summary: "Freeze a run", load: () => import("./commands/pause.js") },
    resume: { summary: "Let a paused run go on", load: () => import("./commands/resume.js") },
    clean: {
      summary: "Remove finished runs and their output",
      load: () => import("./commands/clean.js"),
    },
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
    mcp: {
      summary: "Serve the list to an agent over MCP",
      load: () => import("./commands/mcp.js"),
    },
    setup: {
      summary: "Connect an agent client to this list",
      load: () => import("./commands/setup.js"),
    },
    prime: {
      summary: "Brief an agent that starts afresh",
      load: () => import("./commands/prime.js"),
    },
  },

  Maintain: {
    archive: {
      summary: "Move completed tasks to the archive",
      load: () => import("./commands/archive.js"),
    },
    restore: {
      summary: "Bring a task back from the archive",
      load: () => import("./commands/restore.js"),
    },
    reset: { summary: "Move every task to the archive", load: () => import("./commands/reset.js") },
    lists: { summary: "List the lists", load: () => import("./commands/lists.js") },
    hooks: {
      summary: "Check tasks with commands of your own",
      load: () => import("./commands/hooks.js"),
    },
    doctor: { summary: "Find and mend damage", load: () => import("./commands/doctor.js") },
    completion: {
      summary: "Print a completion script for a shell",
      load: () => import("./commands/completion.js"),
    },
    help: { summary: "Explain a command", load: () => import("./commands/help.js") },
  },
};

export const commandTable: ReadonlyMap<string, CommandEntry> = new Map(
  Object.values(commandGroups).flatMap(Object.entries<CommandEntry>),
);
