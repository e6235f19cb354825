import { existsSync } from "node:fs";
import { keepSharedWithClaudeCode, shareWithClaudeCode } from "./claude-code/share-list.js";
import { TaskError } from "./errors.js";
import { shareFileStore } from "./file-store/shared-stores.js";
import { HookCommands } from "./hooks/hook-commands.js";
import type { HookFunctions } from "./hooks/hook-types.js";
import { Hooks } from "./hooks/hooks.js";
import { parse } from "./model/fields.js";
import { handleOptions } from "./model/inputs.js";
import { Session } from "./operations/session.js";
import { readChoice, recordChoice, shareOwnFolder } from "./settings/database-list.js";
import { resolveListLink } from "./settings/list-names.js";
import { projectOf } from "./settings/project.js";
import {
  describeRelatedLists,
  findProjectList,
  recordProject,
} from "./settings/project-identity.js";
import {
  resolveSettings,
  type Settings,
  type SettingsOptions,
  variablesOf,
} from "./settings/settings.js";
import { connectTaskList } from "./socket/remote-list.js";
import type { TaskStore } from "./store/contract.js";
import { TaskList } from "./task-list.js";

export interface OpenOptions extends SettingsOptions {
  /**
   * A store to use instead of files, or a function that opens one. The list closes a store that the
   * function opened. The caller must close a store that it passed directly.
   */
  store?: TaskStore | ((settings: Settings) => Promise<TaskStore | undefined>);
  /** The default lease for claims. */
  leaseMs?: number;
  /**
   * A model uses the handle, so it cannot answer a question or approve work. This is the default
   * inside a worker's run.
   */
  asAgent?: boolean;
  hooks?: HookFunctions;
  /** A hook that takes longer blocks the change. Default 50,000. */
  hookTimeoutMs?: number;
  /**
   * While this handle follows `live()`, archive the list five seconds after its last task is
   * completed. The default for a session's list only.
   */
  autoReset?: boolean;
  /**
   * Make Claude Code see this list, safe from its wipe of completed lists and its 30-day sweep.
   * This is the default when a `CLAUDE_CODE_*` variable names a new list.
   */
  shareWithClaudeCode?: boolean;
  /**
   * Called for damaged files, failed hooks, mistyped owners and long waits for a lock. By default
   * each gives one process warning.
   */
  onWarning?: (message: string) => void;
}

/** Opens a list. With no options, it is the list that `tasks` would use in this folder. */
export async function openTaskList(options: OpenOptions = {}): Promise<TaskList> {
  parse(handleOptions, options, "options");
  const warn = options.onWarning ?? createWarnOnce();
  const { settings, keepChoice } = await chooseSettings(options, warn);
  const { agent, generatedName, oneShot, folder, socket } = settings;
  if (socket && typeof options.store !== "object") return connectTaskList(socket, settings, warn);
  if (options.shareWithClaudeCode) await shareWithClaudeCode(settings, warn);
  else if (typeof options.store !== "object") await keepSharedWithClaudeCode(settings, warn);
  const { store, release } = await openStore(options, settings);

  const hooks = new Hooks({
    ...settings,
    functions: options.hooks,
    // With a store object and no list name, we cannot know which folder holds its hooks.
    commands:
      typeof options.store === "object" && !options.list ? undefined : new HookCommands(folder),
    timeoutMs: options.hookTimeoutMs,
    variables: { ...variablesOf(settings), TASKS_INSIDE_HOOK: "1" },
  });
  const session = new Session(
    store,
    hooks,
    {
      agent,
      generatedName,
      oneShot,
      leaseMs: options.leaseMs,
      asAgent: options.asAgent,
      insideRun: settings.insideRun,
      cwd: options.cwd,
    },
    warn,
  );
  if (settings.source === "project" && typeof options.store !== "object") {
    const project = projectOf(options.cwd ?? ".");
    recordProject(settings.dir, project, false);
    const related = !existsSync(folder) && describeRelatedLists(settings.dir, options.cwd ?? ".");
    if (related) warn(related);
    session.onFirstChange = () => {
      recordProject(settings.dir, project, true);
      keepChoice?.();
    };
  }
  const autoReset = options.autoReset ?? settings.source === "session";
  return new TaskList(session, settings, autoReset, release);
}

/**
 * Clones of a repository share a database list named after their origin, unless this clone already
 * has a list of its own there. Finding that out takes a query.
 */
async function chooseSettings(
  options: OpenOptions,
  warn: (message: string) => void,
): Promise<{ settings: Settings; keepChoice?: () => void }> {
  const settings = resolveSettings(options);
  const { dir, list, source, databaseUrl } = settings;
  if (source !== "project" || !databaseUrl) return { settings };
  const project = projectOf(options.cwd ?? ".");
  const ownList = resolveListLink(dir, findProjectList(dir, project));
  if (list === ownList) return { settings };
  const own = { ...resolveSettings({ ...options, list: ownList }), source };
  if (typeof options.store !== "function") return { settings: own };
  const place = { dir, project, ownList, databaseUrl };
  if (readChoice(place)) return { settings };

  const store = await options.store(own);
  if (!store) return { settings: own };
  const { highestId } = await store.read((reader) => reader.extent()).finally(() => store.close());
  if (highestId === 0) {
    shareOwnFolder(place, list);
    return { settings, keepChoice: () => recordChoice(place, list) };
  }
  recordProject(dir, project, true);
  recordChoice(place, ownList);
  warn(
    `This clone keeps its list ${ownList}. To share it, set TASKS_LIST to that in other clones.`,
  );
  return { settings: own };
}

async function openStore(
  { store, dir, databaseUrl }: OpenOptions,
  settings: Settings,
): Promise<{ store: TaskStore; release: () => unknown }> {
  if (typeof store === "object") return { store, release: () => {} };
  const opened = await store?.(settings);
  if (opened) return { store: opened, release: () => opened.close() };
  if (databaseUrl || (settings.databaseUrl && dir === undefined)) {
    throw new TaskError(
      "invalid_input",
      "A database URL is set, but no store was given. Pass one from @tasks/postgres as `store`, " +
        "or pass `dir` to use files.",
    );
  }
  return shareFileStore(settings.folder, settings.oneShot);
}

function createWarnOnce(): (message: string) => void {
  const given = new Set<string>();
  return (message) => {
    if (!given.has(message)) process.emitWarning(message, "TaskWarning");
    given.add(message);
  };
}
