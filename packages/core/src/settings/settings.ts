import { existsSync, realpathSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import path from "node:path";
import { findServerSession } from "../claude-code/server-session.js";
import { TaskError } from "../errors.js";
import * as field from "../model/fields.js";
import { shortHash } from "../short-hash.js";
import { getSocketName } from "../socket/protocol.js";
import { clip } from "../text.js";
import { findDatabaseList } from "./database-list.js";
import { resolveListLink } from "./list-names.js";
import { projectOf, readIfPossible } from "./project.js";
import { findProjectList } from "./project-identity.js";
import { findRunsFolder } from "./runs-folder.js";

type Variables = Record<string, string | undefined>;

/** The caller's choices. The environment, and then the defaults, supply the rest. */
export interface SettingsOptions {
  /** The data folder, which holds a folder for each list. Default `TASKS_DIR`, else `~/.tasks`. */
  dir?: string;
  /** Default: the list that the variables name, else the team's, the session's or the project's. */
  list?: string;
  /** Who owns claims and signs notes. Default `TASKS_AGENT`, else a generated name. */
  agent?: string;
  /**
   * For a `store` such as `storeFor`. Default `TASKS_DATABASE_URL`. With a URL and no store, opening
   * fails, unless the URL is the variable's and `dir` is given.
   */
  databaseUrl?: string;
  /** The team of the in-process teammate that is asking. */
  team?: string;
  /** The team that this process leads. */
  leadsTeam?: string;
  /** With no list or team, gives a list private to this session in place of the project's. */
  sessionId?: string;
  /** The process makes one call and ends. Its claims last until released, under the user's name. */
  oneShot?: boolean;
  /** Where the project is looked for. */
  cwd?: string;
  /** Default `process.env`. */
  env?: Variables;
}

export interface Settings {
  dir: string;
  list: string;
  /** `dir/list`. It holds the list's hooks and runs even when a database holds its tasks. */
  folder: string;
  /** Where the list's background runs are kept, for `@tasks/runtime`. */
  runsFolder: string;
  agent: string;
  /** The name was generated, and is valid only while this process runs. */
  generatedName: boolean;
  oneShot: boolean;
  databaseUrl?: string;
  /** What named the list. */
  source: "named" | "team" | "session" | "project";
  team?: string;
  sessionId?: string;
  /** Where Claude Code keeps its lists. */
  claudeCodeLists: string;
  /** The list is one that Claude Code should see, and does not exist there yet. */
  needsClaudeCodeLink: boolean;
  /** The name from a Claude Code variable, if Claude Code replaces characters in it. */
  claudeCodeListId?: string;
  insideHook: boolean;
  /** A worker started this process, directly or indirectly. */
  insideRun: boolean;
  /** This process is in a sandbox, and reaches the list through this socket. */
  socket?: string;
}

/** The one place where options and the environment become settings. It writes nothing. */
export function resolveSettings(options: SettingsOptions = {}): Settings {
  const env = options.env ?? process.env;
  const home = env.HOME || homedir();
  const sessionId = options.sessionId ?? (env.CLAUDE_CODE_SESSION_ID || undefined);
  const claudeCodeLists = path.resolve(
    env.CLAUDE_CONFIG_DIR || path.join(home, ".claude"),
    "tasks",
  );
  const givenDir = options.dir ?? (env.TASKS_DIR || undefined);
  const databaseUrl = options.databaseUrl ?? (env.TASKS_DATABASE_URL || undefined);

  // No shell expands a tilde in a client's config file.
  const written = field.parse(field.nonBlankText, givenDir ?? "~/.tasks", "dir");
  let dir = path.resolve(
    options.cwd ?? ".",
    written.replace(/^~(?=$|[/\\])/, () => home),
  );
  const { name, source, fromClaudeCode } = chooseList(options, env, dir);
  let list = fromClaudeCode && findListNameProblem(name) ? toClaudeCodeName(name) : name;
  assertListName(list);
  list = list.normalize();
  if (source === "project") {
    const linked = resolveListLink(dir, list);
    list =
      linked === list && databaseUrl
        ? findDatabaseList({
            dir,
            project: projectOf(options.cwd ?? "."),
            ownList: list,
            databaseUrl,
          })
        : linked;
  }
  let needsClaudeCodeLink = false;
  if (fromClaudeCode && givenDir === undefined && databaseUrl === undefined) {
    const theirs = path.join(claudeCodeLists, toClaudeCodeName(name));
    needsClaudeCodeLink = !existsSync(theirs);
    if (!needsClaudeCodeLink) ({ dir, base: list } = path.parse(realpathSync.native(theirs)));
  }

  const isRenamed = fromClaudeCode && toClaudeCodeName(name) !== name;
  const claudeCodeListId = isRenamed ? name.normalize() : undefined;
  if (claudeCodeListId) assertNoNameClash(claudeCodeListId, path.join(dir, list));

  const oneShot = options.oneShot ?? false;
  const givenAgent = options.agent ?? (env.TASKS_AGENT || undefined);
  return {
    dir,
    list,
    folder: path.join(dir, list),
    runsFolder: findRunsFolder(dir, list),
    agent: field.parse(field.name, givenAgent ?? defaultAgent(env, oneShot, dir), "agent"),
    generatedName: givenAgent === undefined && !oneShot,
    oneShot,
    databaseUrl,
    source,
    team: source === "team" ? name : env.CLAUDE_CODE_TEAM_NAME || undefined,
    sessionId,
    claudeCodeLists,
    needsClaudeCodeLink,
    claudeCodeListId,
    insideHook: Boolean(env.TASKS_INSIDE_HOOK),
    insideRun: Boolean(env.TASKS_INSIDE_RUN),
    ...(env.TASKS_SOCKET?.endsWith(getSocketName(path.join(dir, list))) && {
      socket: env.TASKS_SOCKET,
    }),
  };
}

/** The variables that point a child process at the same list, under the same name. */
export function variablesOf({ dir, list, agent, databaseUrl }: Settings): Record<string, string> {
  return {
    TASKS_DIR: dir,
    TASKS_LIST: list,
    TASKS_AGENT: agent,
    ...(databaseUrl && { TASKS_DATABASE_URL: databaseUrl }),
  };
}

function chooseList(
  options: SettingsOptions,
  env: Variables,
  dir: string,
): { name: string; source: Settings["source"]; fromClaudeCode?: boolean } {
  const named = options.list ?? (env.TASKS_LIST || undefined);
  if (named !== undefined) return { name: field.parse(field.text, named, "list"), source: "named" };
  const { CLAUDE_CODE_TASK_LIST_ID: listId, CLAUDE_CODE_TEAM_NAME: team } = env;
  if (listId) return { name: listId, source: "named", fromClaudeCode: true };
  if (options.team) return { name: options.team, source: "team" };
  if (team) return { name: team, source: "team", fromClaudeCode: true };
  if (options.leadsTeam) return { name: options.leadsTeam, source: "team" };
  if (options.sessionId) return { name: options.sessionId, source: "session" };
  return { name: findProjectList(dir, projectOf(options.cwd ?? ".")), source: "project" };
}

/** The folder name that Claude Code gives a list. */
export function toClaudeCodeName(list: string): string {
  return list.replace(/[^\w-]/g, "-");
}

/** The file in a list's folder that holds the first `claudeCodeListId` that was used for it. */
export const claudeCodeListIdFile = ".claude-code-id";

/** Claude Code gives two names the same folder if they differ only in characters that it replaces. */
function assertNoNameClash(name: string, folder: string): void {
  const folderName = path.basename(folder);
  const shared = toClaudeCodeName(name);
  const first = readIfPossible(path.join(folder, claudeCodeListIdFile)) ?? folderName;
  if (first === name || first === shared || toClaudeCodeName(first) !== shared) return;
  throw new TaskError(
    "invalid_input",
    `Claude Code would keep the lists ${JSON.stringify(name)} and ${JSON.stringify(first)} in one folder, ${shared}. ` +
      "Give this list a name made of ASCII letters, digits, - and _.",
  );
}

function findListNameProblem(name: string): string | undefined {
  if (!/\S/.test(name)) return "is blank";
  if (name.startsWith(".")) return "starts with a dot";
  if (/[/\\]/.test(name)) return "holds a slash";
  if (/[\p{Cc}\p{Cs}]/u.test(name)) return "holds a control character";
  return Buffer.byteLength(name) > 200 ? "is longer than 200 bytes" : undefined;
}

function assertListName(name: string): void {
  const fault = findListNameProblem(name);
  if (!fault) return;
  const shown = JSON.stringify(clip(name, 60));
  throw new TaskError(
    "invalid_input",
    `The list name ${shown} ${fault}. Use a plain name, such as my-project.`,
  );
}

function defaultAgent(env: Variables, oneShot: boolean, dir: string): string {
  if (env.CLAUDE_CODE_SESSION_ID) {
    const sessionId = findServerSession(dir, env.CLAUDE_PID) ?? env.CLAUDE_CODE_SESSION_ID;
    return `claude-${shortHash(sessionId).slice(0, 6)}`;
  }
  return oneShot ? env.USER || env.LOGNAME || systemUser() : generateAgentName();
}

/** A name unique to one connection, such as `agent-k3x9q2`. */
export function generateAgentName(prefix = "agent"): string {
  return `${prefix}-${Math.random().toString(36).slice(2, 8)}`;
}

function systemUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container's user may have no entry in the password file.
    return "user";
  }
}
