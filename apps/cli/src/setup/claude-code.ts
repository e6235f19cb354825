import { existsSync } from "node:fs";
import path from "node:path";
import {
  findCheckoutRoot,
  findProjectList,
  projectOf,
  resolveSettings,
  type Settings,
} from "@tasks/core";
import {
  applyChanges,
  getTableAt,
  isTable,
  plainJson,
  planChange,
  readTable,
  setAt,
  type Table,
} from "@tasks/project/file-edit";
import { isLinkedWorktree, withGitExclusion } from "./checkout.js";
import { installHooks } from "./claude-code-hooks.js";
import type { Client, SetupRequest } from "./client.js";
import { registerServer } from "./server-entry.js";

const listVariable = "CLAUDE_CODE_TASK_LIST_ID";
/** The path that the server is registered under. It shows when the project has moved. */
const pathVariable = "TASKS_SETUP_PATH";

export const claudeCode: Client = {
  title: "Claude Code",
  plan(request) {
    const { remove, env, home, flags } = request;
    const { project, root, local, shared } = locateProject();
    const named = readListName(local) ?? readListName(shared);
    const given = flags.list ?? (env.TASKS_LIST || undefined);
    const list = chooseList(request, named);

    const server = planChange(describeUserConfig(env, home), (content) =>
      registerServer(content, getServersPath(project), request, {
        defaults: { type: "stdio" },
        databaseUrlReference: `\${TASKS_DATABASE_URL}`,
      }),
    );
    const settings = planChange(
      { file: local, format: plainJson, summary: "the list's name and the hooks" },
      (content) => {
        if (remove) removeListName(content, [findProjectList(list.dir, projectOf(".")), given]);
        // Claude Code's own tools read only files, so a list in a database is named for ours alone.
        else if (list.databaseUrl) setAt(content, ["env", "TASKS_LIST"], list.list);
        else if (!named || (given ?? named) !== named)
          setAt(content, ["env", listVariable], list.list);
        setAt(content, ["env", pathVariable], remove ? undefined : project);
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

/**
 * Claude Code files a server under its project's path. After a move, this files ours under the new
 * path, with whatever the user added to it. Returns what to tell the user, if anything.
 */
export function followMovedProject(env: NodeJS.ProcessEnv, home: string): string | undefined {
  const { project, local } = locateProject();
  const oldPath = readSetupPath(local);
  if (oldPath === undefined || oldPath === project) return undefined;
  // Setup was run there too, so this is a copy, or a new project has taken the old path.
  const isOldPathInUse = readSetupPath(getLocalSettingsPath(oldPath)) === oldPath;
  const list = readListName(local);
  if (isOldPathInUse && list && list === readListName(getLocalSettingsPath(oldPath))) {
    return `This copy still uses the task list of ${oldPath}. For a list of its own, delete ${listVariable} from ${local} and run: tasks setup claude-code`;
  }
  const server = planChange(describeUserConfig(env, home), (content) => {
    const entry = getTableAt(content, getServersPath(oldPath)).tasks;
    if (!entry || getTableAt(content, getServersPath(project)).tasks) return;
    setAt(content, [...getServersPath(project), "tasks"], entry);
    if (!isOldPathInUse) setAt(content, [...getServersPath(oldPath), "tasks"], undefined);
  });
  const settings = planChange({ file: local, format: plainJson, summary: "the path" }, (content) =>
    setAt(content, ["env", pathVariable], project),
  );
  applyChanges([server, settings]);
  if (server.before === server.after) return undefined;
  return "This project has moved, and the tasks server is now registered for its new path. Restart Claude Code to get its tools.";
}

function locateProject(): Record<"project" | "root" | "local" | "shared", string> {
  // Claude Code knows a worktree by its repository, and reads the main checkout's local settings.
  const project = isLinkedWorktree() ? projectOf(".") : findCheckoutRoot(".");
  const root = existsSync(path.join(project, ".git")) ? project : findCheckoutRoot(".");
  const shared = path.join(root, ".claude", "settings.json");
  return { project, root, local: getLocalSettingsPath(root), shared };
}

function getLocalSettingsPath(root: string): string {
  return path.join(root, ".claude", "settings.local.json");
}

function describeUserConfig(
  env: NodeJS.ProcessEnv,
  home: string,
): Parameters<typeof planChange>[0] {
  const file = path.resolve(env.CLAUDE_CONFIG_DIR || home, ".claude.json");
  return { file, format: plainJson, summary: "the MCP server, for this project" };
}

function getServersPath(project: string): [string, ...string[]] {
  return ["projects", project.replaceAll(path.sep, "/"), "mcpServers"];
}

function readSetupPath(file: string): string | undefined {
  return readVariable(file, pathVariable);
}

function readListName(file: string): string | undefined {
  return readVariable(file, listVariable);
}

function readVariable(file: string, name: string): string | undefined {
  const { env } = readTable(file, plainJson);
  const value = isTable(env) ? env[name] : undefined;
  return value ? String(value) : undefined;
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
