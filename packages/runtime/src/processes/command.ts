import { type Command, formatCommand } from "@tasks/process/child";
import { RunError, requireText } from "../errors.js";

/** Validates a command, and returns it as a person would type it. */
export function commandText(command: Command): string {
  const words = Array.isArray(command) ? command : [command];
  requireText(words[0], "The command");
  if (words.some((word) => typeof word !== "string" || word.includes("\0"))) {
    throw new RunError("invalid_input", "A command must be text with no NUL character in it.");
  }
  return formatCommand(command);
}
