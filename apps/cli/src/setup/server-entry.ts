import { ConfigShapeError, getTableAt, setAt, type Table } from "@tasks/project/file-edit";
import type { SetupRequest } from "./client.js";

const serverName = "tasks";

export interface ServerEntry {
  /** Options of `tasks mcp`, each with its value. */
  options?: Record<string, string | undefined>;
  /** Fields that the client needs. The user's own values take precedence. */
  defaults?: Table;
  /** How the client's config refers to the variable that holds the database URL. */
  databaseUrlReference?: string;
  /** OpenCode has the program and its arguments in one list, and calls `env` `environment`. */
  isOpenCodeShape?: boolean;
}

/** Adds, updates or removes our entry among a client's servers. What the user added to it stays. */
export function registerServer(
  content: Table,
  servers: [string, ...string[]],
  { remove, program, settings }: SetupRequest,
  { options = {}, defaults, databaseUrlReference, isOpenCodeShape }: ServerEntry,
): void {
  const place: [string, ...string[]] = [...servers, serverName];
  const old = getTableAt(content, place);
  const oldOptions = Object.keys(old).length === 0 ? [] : parseOwnOptions(old, program);
  if (remove) {
    if (oldOptions) setAt(content, place, undefined);
    return;
  }
  if (!oldOptions) {
    throw new ConfigShapeError(
      `it has another server named "${serverName}". Rename or remove that one`,
    );
  }

  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const isGiven = (word = ""): boolean => given.some(([flag]) => flag === word.split("=")[0]);
  const kept = oldOptions.filter((word, at) => {
    const previous = oldOptions[at - 1];
    return !isGiven(word) && !(isGiven(previous) && !previous?.includes("="));
  });
  const [command, ...args] = [...program, "mcp", ...given.flat(), ...kept];
  const launch = isOpenCodeShape ? { command: [command, ...args] } : { command, args };
  // `launch` comes first for the order of a new entry's keys, and last to replace the old values.
  const entry = Object.assign({ ...launch, ...defaults, ...old }, launch);
  if (settings.databaseUrl && databaseUrlReference) {
    const envKey = isOpenCodeShape ? "environment" : "env";
    const url = getTableAt(entry, [envKey]).TASKS_DATABASE_URL ?? databaseUrlReference;
    setAt(entry, [envKey, "TASKS_DATABASE_URL"], url);
  }
  setAt(content, place, entry);
}

/** The options of an entry that starts our server, however it was installed. */
function parseOwnOptions({ command, args }: Table, program: string[]): string[] | undefined {
  const words = [command, args ?? []].flat().map(String);
  const startsUs = (word: string): boolean =>
    word === program.at(-1) || /(?:^|[/\\])(?:tasks|dist[/\\]bin\.js)$|^@tasks\/cli\b/.test(word);
  const last = words.findIndex(
    (word, at) =>
      (word === "mcp" && startsUs(words[at - 1] ?? "")) ||
      /(?:^|[/\\])tasks-mcp$|^@tasks\/mcp\b/.test(word),
  );
  return last < 0 ? undefined : words.slice(last + 1);
}
