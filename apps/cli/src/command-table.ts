import { type CommandGroups, indexByName } from "./framework/command-groups.js";

/** Every command, under its heading in the help. A command's code is loaded when it is called. */
export const commandGroups: CommandGroups = {
  Plan: {
    init: {
      summary: "Find and try the agent, install and tests, and save them",
      needsUnix: true,
      load: () => import("./commands/init.js"),
    },
    add: { summary: "Add a task", load: () => import("./commands/add.js") },
    plan: {
      summary: "Have an agent turn a goal into tasks",
      needsUnix: true,
      load: () => import("./commands/plan.js"),
    },
    update: { summary: "Change tasks", load: () => import("./commands/update.js") },
    note: { summary: "Add a note to a task", load: () => import("./commands/note.js") },
    delete: { summary: "Delete tasks", load: () => import("./commands/delete.js") },
  },

  Inspect: {
    status: {
      summary: "Show progress and what needs attention",
      load: () => import("./commands/status.js"),
    },
    list: { summary: "List tasks", load: () => import("./commands/list.js") },
    ready: {
      summary: "List the tasks that can start now",
      load: () => import("./commands/ready.js"),
    },
    show: { summary: "Show everything about a task", load: () => import("./commands/show.js") },
    watch: { summary: "Follow the list as it changes", load: () => import("./commands/watch.js") },
    graph: { summary: "Draw the dependency graph", load: () => import("./commands/graph.js") },
    board: {
      summary: "Serve the list as a live web page",
      load: () => import("./commands/board.js"),
    },
    log: { summary: "Show who changed what, and when", load: () => import("./commands/log.js") },
  },

  Work: {
    claim: { summary: "Take a task and start it", load: () => import("./commands/claim.js") },
    done: { summary: "Complete tasks", load: () => import("./commands/done.js") },
    release: {
      summary: "Return tasks to pending, with no owner",
      load: () => import("./commands/release.js"),
    },
    ask: {
      summary: "Ask a person a question about a task",
      load: () => import("./commands/ask.js"),
    },
    inbox: { summary: "Read your messages", load: () => import("./commands/inbox.js") },
    work: {
      summary: "Work through the list with commands or agents",
      needsUnix: true,
      load: () => import("./commands/work.js"),
    },
  },

  Review: {
    report: {
      summary: "Show what the workers did, and what needs you",
      load: () => import("./commands/report.js"),
    },
    answer: { summary: "Answer a task's question", load: () => import("./commands/answer.js") },
    diff: { summary: "Show a task's change", load: () => import("./commands/diff.js") },
    approve: { summary: "Let reviewed work land", load: () => import("./commands/approve.js") },
    reject: { summary: "Send work back to its agent", load: () => import("./commands/reject.js") },
    revert: {
      summary: "Undo a task that has landed",
      needsUnix: true,
      load: () => import("./commands/revert.js"),
    },
    pr: {
      summary: "Open or update a pull request for the landed work",
      needsUnix: true,
      load: () => import("./commands/pr.js"),
    },
  },

  "Run in the background": {
    run: {
      summary: "Start a command, agent or workflow in the background",
      needsUnix: true,
      load: () => import("./commands/run.js"),
    },
    ps: { summary: "List the runs", load: () => import("./commands/ps.js") },
    output: { summary: "Read a run's output", load: () => import("./commands/output.js") },
    stop: {
      summary: "Stop a run and all its processes",
      load: () => import("./commands/stop.js"),
    },
    pause: { summary: "Pause a run", load: () => import("./commands/pause.js") },
    resume: { summary: "Resume a paused run", load: () => import("./commands/resume.js") },
    clean: {
      summary: "Remove finished runs, or leftover branches",
      load: () => import("./commands/clean.js"),
    },
  },

  "Import and export": {
    import: {
      summary: "Import a plan, another tool's tasks or a backup",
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
      summary: "Summarize the list for an agent's new session",
      load: () => import("./commands/prime.js"),
    },
  },

  Maintain: {
    archive: {
      summary: "Move completed tasks to the archive",
      load: () => import("./commands/archive.js"),
    },
    restore: {
      summary: "Restore a task from the archive",
      load: () => import("./commands/restore.js"),
    },
    reset: { summary: "Move every task to the archive", load: () => import("./commands/reset.js") },
    lists: { summary: "Show all task lists", load: () => import("./commands/lists.js") },
    hooks: {
      summary: "Manage the commands that validate task changes",
      load: () => import("./commands/hooks.js"),
    },
    doctor: { summary: "Find and repair damaged data", load: () => import("./commands/doctor.js") },
    completion: {
      summary: "Print a completion script for a shell",
      load: async () => ({
        default: (await import("./commands/completion.js")).default(commandGroups),
      }),
    },
    help: {
      summary: "Explain a command",
      load: async () => ({ default: (await import("./commands/help.js")).default(commandGroups) }),
    },
  },
};

export const commandTable = indexByName(commandGroups);
