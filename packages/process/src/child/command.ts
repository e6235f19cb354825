import { existsSync } from "node:fs";

/** One string for the shell, or a program and its arguments, which no shell reads. */
export type Command = string | readonly string[];

/** A command as a person would type it. */
export function formatCommand(command: Command): string {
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
