import { homedir } from "node:os";
import { claudeCodePathOf, singleLine, useListForProject } from "@tasks/core";
import { applyChanges, type FileChange } from "@tasks/project/file-edit";
import { defineCommand } from "../framework/command.js";
import { claudeCode } from "../setup/claude-code.js";
import type { SetupRequest } from "../setup/client.js";
import { codex, cursor, gemini, opencode } from "../setup/other-clients.js";
import { getOwnProgram, isInRunnerCache } from "../setup/own-program.js";
import { warn } from "../terminal/output.js";
import { style } from "../terminal/style.js";

const clients = { "claude-code": claudeCode, codex, cursor, gemini, opencode };

export default defineCommand({
  details:
    "Registers the MCP server and keeps the rest of each file. For Claude Code it also shares " +
    "this project's list with it, and adds hooks that give it `tasks prime` and reminders.",
  arguments: {
    client: { choices: Object.keys(clients) as (keyof typeof clients)[], help: "The agent client" },
  },
  options: {
    dryRun: { help: "Say what would change, and change nothing" },
    remove: { help: "Take out what setup put in. The tasks stay" },
  },
  examples: ["tasks setup claude-code", "tasks setup codex --dry-run"],
  async run({ client, dryRun = false, remove = false }, context) {
    const request: SetupRequest = {
      remove,
      program: getOwnProgram(),
      flags: context.settingsOptions,
      settings: context.settings,
      home: homedir(),
      env: process.env,
    };
    const { title, plan } = clients[client];
    let { changes, notes, share } = plan(request);
    if (share && !dryRun) {
      await useListForProject(share, { onWarning: warn });
      await context.openList({ dir: share.dir, list: share.list, shareWithClaudeCode: true });
      // A client that is running rewrites its files, so they are read again just before the write.
      ({ changes } = plan(request));
    }
    if (!dryRun) applyChanges(changes);

    const files = changes.map((change) => ({ path: change.file, action: getAction(change) }));
    const list = share && { name: share.list, folder: share.folder, link: claudeCodePathOf(share) };
    const advice = remove ? [] : [...notes, ...getWarnings(request, title)];
    const isChanged = files.some(({ action }) => action !== "unchanged");
    const headline = !isChanged
      ? `${title} ${remove ? "has nothing of tasks to remove" : "is already set up"}.`
      : dryRun
        ? `This would ${remove ? "remove tasks from" : "set up"} ${title}. Nothing was changed.`
        : `${remove ? "Removed tasks from" : "Set up"} ${title}. Restart it if it is running.`;
    const row = (label: string, place: string, what: string): string =>
      `  ${label.padEnd(9)}  ${singleLine(place)}  ${style.dim(singleLine(what))}`;
    return {
      json: { client, dryRun, remove, files, list, notes: advice },
      text: () => [
        headline,
        ...changes.map((change) => row(getAction(change), change.file, change.summary)),
        ...(list ? [row("linked", list.link, `to the list in ${list.folder}`)] : []),
        ...advice,
      ],
    };
  },
});

function getAction({ before, after }: FileChange): "created" | "changed" | "removed" | "unchanged" {
  if (before === after) return "unchanged";
  return before === undefined ? "created" : after === undefined ? "removed" : "changed";
}

function getWarnings({ settings, program }: SetupRequest, title: string): string[] {
  return [
    settings.databaseUrl &&
      `The database URL is in no file. Set TASKS_DATABASE_URL where you start ${title}.`,
    isInRunnerCache(program) &&
      "This copy of tasks is in a cache that may be cleared. Install it and run setup again.",
  ].filter((warning) => typeof warning === "string");
}
