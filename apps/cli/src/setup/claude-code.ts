import { existsSync } from "node:fs";
import path from "node:path";
import { findProjectList, projectOf, resolveSettings, type Settings } from "@tasks/core";
import { findCheckoutRoot, isLinkedWorktree, withGitExclusion } from "./checkout.js";
import { installHooks } from "./claude-code-hooks.js";
import type { Client, SetupRequest } from "./client.js";
import { planChange, readConfig } from "./config-file.js";
import { getTableAt, isTable, setAt, type Table } from "./config-format.js";
import { plainJson } from "./json-format.js";
import { registerServer } from "./server-entry.js";

const listVariable = "CLAUDE_CODE_TASK_LIST_ID";

export const claudeCode: Client = {
  title: "Claude Code",
  plan(request) {
    const { remove, env, home, flags } = request;
    // Claude Code knows a worktree by its repository, and reads the main checkout's local settings.
    const project = isLinkedWorktree() ? projectOf(".") : findCheckoutRoot();
    const root = existsSync(path.join(project, ".git")) ? project : findCheckoutRoot();
    const [local, shared] = ["settings.local.json", "settings.json"].map((name) =>
      path.join(root, ".claude", name),
    ) as [string, string];
    const named = readListName(local) ?? readListName(shared);
    const given = flags.list ?? (env.TASKS_LIST || undefined);
    const list = chooseList(request, named);

    const server = planChange(
      {
        file: path.resolve(env.CLAUDE_CONFIG_DIR || home, ".claude.json"),
        format: plainJson,
        summary: "the MCP server, for this project",
      },
      (content) =>
        registerServer(
          content,
          ["projects", project.replaceAll(path.sep, "/"), "mcpServers"],
          request,
          {
            defaults: { type: "stdio" },
            databaseUrlReference: `\${TASKS_DATABASE_URL}`,
          },
        ),
    );
    const settings = planChange(
      { file: local, format: plainJson, summary: "the list's name and the hooks" },
      (content) => {
        if (remove) removeListName(content, [findProjectList(list.dir, projectOf(".")), given]);
        // Claude Code's own tools read only files, so a list in a database is named for ours alone.
        else if (list.databaseUrl) setAt(content, ["env", "TASKS_LIST"], list.list);
        else if (!named || (given ?? named) !== named)
          setAt(content, ["env", listVariable], list.list);
        installHooks(content, request);
      },
    );
    return {
      changes: [server, ...withGitExclusion(root, settings, remove)],
      share: remove || list.databaseUrl ? undefined : list,
      notes: [
        "To let it use the tools without asking each time, allow mcp__tasks in /permissions. For `claude -p`, do that or pass --allowedTools mcp__tasks.",
      ],
    };
  },
};

function readListName(file: string): string | undefined {
  const { env } = readConfig(file, plainJson);
  const name = isTable(env) ? env[listVariable] : undefined;
  return name ? String(name) : undefined;
}

/** The list that the user names, else the one that the project names, else the project's own. */
function chooseList({ flags, env, settings }: SetupRequest, named?: string): Settings {
  if (settings.databaseUrl) return settings;
  // Without a given `dir`, a list that Claude Code names would be looked for in its own folder.
  const dir = flags.dir ?? (env.TASKS_DIR || "~/.tasks");
  const variables = { [listVariable]: named ?? env[listVariable], CLAUDE_CODE_TEAM_NAME: "" };
  return resolveSettings({ ...flags, dir, oneShot: true, env: { ...env, ...variables } });
}

/** Any other name is the user's own, and stays. */
function removeListName(content: Table, ours: (string | undefined)[]): void {
  for (const variable of [listVariable, "TASKS_LIST"]) {
    const name = getTableAt(content, ["env"])[variable];
    if (ours.some((each) => each === name)) setAt(content, ["env", variable], undefined);
  }
}
