import type { SetupRequest } from "./client.js";
import { setAt, type Table, tableAt, WrongShape } from "./config-format.js";

const serverName = "tasks";

export interface ServerEntry {
  /** Options of `tasks mcp`, each with its value. */
  options?: Record<string, string | undefined>;
  /** Fields that the client wants. One that the user has set stays. */
  defaults?: Table;
  /** How the client's config refers to the variable that holds the database URL. */
  databaseUrlReference?: string;
}

/** Adds, renews or removes our entry among a client's servers. What the user added to it stays. */
export function registerServer(
  content: Table,
  servers: [string, ...string[]],
  { remove, program, settings }: SetupRequest,
  { options = {}, defaults, databaseUrlReference }: ServerEntry,
): void {
  const place: [string, ...string[]] = [...servers, serverName];
  const old = tableAt(content, place);
  const oldOptions = Object.keys(old).length === 0 ? [] : optionsIfOurs(old, program);
  if (remove) {
    if (oldOptions) setAt(content, place, undefined);
    return;
  }
  if (!oldOptions) {
    throw new WrongShape(`it has another server named "${serverName}". Rename or remove that one`);
  }

  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const isGiven = (word = ""): boolean => given.some(([flag]) => flag === word.split("=")[0]);
  const kept = oldOptions.filter((word, at) => {
    const previous = oldOptions[at - 1];
    return !isGiven(word) && !(isGiven(previous) && !previous?.includes("="));
  });
  const [command, ...args] = [...program, "mcp", ...given.flat(), ...kept];
  const entry = { command, args, ...defaults, ...old };
  Object.assign(entry, { command, args });
  if (settings.databaseUrl && databaseUrlReference) {
    const url = tableAt(entry, ["env"]).TASKS_DATABASE_URL ?? databaseUrlReference;
    setAt(entry, ["env", "TASKS_DATABASE_URL"], url);
  }
  setAt(content, place, entry);
}

/** The options of an entry that starts our server, however it was installed. */
function optionsIfOurs({ command, args }: Table, program: string[]): string[] | undefined {
  const words = [command, ...(Array.isArray(args) ? args : [])].map(String);
  const startsUs = (word: string): boolean =>
    word === program.at(-1) || /(?:^|[/\\])(?:tasks|dist[/\\]bin\.js)$|^@tasks\/cli\b/.test(word);
  const last = words.findIndex(
    (word, at) =>
      (word === "mcp" && startsUs(words[at - 1] ?? "")) ||
      /(?:^|[/\\])tasks-mcp$|^@tasks\/mcp\b/.test(word),
  );
  return last < 0 ? undefined : words.slice(last + 1);
}
