import type { Command } from "./command.js";

export interface CommandEntry {
  summary: string;
  /** The command needs Unix process groups and signals, so on Windows it is refused. */
  needsUnix?: boolean;
  load: () => Promise<{ default: Command }>;
}

/** Commands by name, under their headings in the help. */
export type CommandGroups = Record<string, Record<string, CommandEntry>>;

export function indexByName(groups: CommandGroups): ReadonlyMap<string, CommandEntry> {
  return new Map(Object.values(groups).flatMap(Object.entries<CommandEntry>));
}
