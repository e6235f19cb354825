import { existsSync } from "node:fs";
import { RunError, requireText } from "../errors.js";

/** One string for the shell, or a program and its arguments, which no shell reads. */
export type Command = string | readonly string[];

/** Validates a command, and returns it as a person would type it. */
export function commandText(command: Command): string {
  const words = Array.isArray(command) ? command : [command];
  requireText(words[0], "The command");
  if (words.some((word) => typeof word !== "string" || word.includes("\0"))) {
    throw new RunError("invalid_input", "A command must be text with no NUL character in it.");
  }
  return typeof command === "string" ? command : command.map(quote).join(" ");
}

/** The program and arguments that run a command with further arguments. */
export function toArgv(command: Command, extra: readonly string[] = []): string[] {
  if (typeof command !== "string") return [...command, ...extra];
  const script = extra.length > 0 ? `${command.trimEnd()} "$@"` : command;
  // Without --norc, bash reads ~/.bashrc whenever its stdin is a socket.
  return existsSync("/bin/bash")
    ? ["/bin/bash", "--norc", "-c", "--", script, "bash", ...extra]
    : ["/bin/sh", "-c", "--", script, "sh", ...extra];
}

function quote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
