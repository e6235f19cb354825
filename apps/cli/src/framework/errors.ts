export { quoted, type Synonyms, suggestion } from "@tasks/core";

/** An error raised by the CLI itself. Exit code 1. */
export class CommandError extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

/** Invalid arguments or options. Exit code 2. */
export class UsageError extends CommandError {
  constructor(message: string) {
    super("wrong_usage", message);
  }
}
