/**
 * Commands that need only core and the files. They have a bundle of their own, so that nothing
 * added to another command can slow their start.
 */
export const quickCommands = new Set(
  (
    "status add update note delete list ready show log claim done release " +
    "archive restore reset lists hooks doctor"
  ).split(" "),
);

/** Other commands that leave nothing under way when they return. */
export const runCommands = new Set(["run", "ps", "output"]);

export function isQuick(words: string[], env: NodeJS.ProcessEnv): boolean {
  const usesDatabase =
    env.TASKS_DATABASE_URL || words.some((word) => word.startsWith("--database-url"));
  return quickCommands.has(words[0] ?? "status") && !usesDatabase;
}
