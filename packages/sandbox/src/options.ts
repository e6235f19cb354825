import type { LoginFolder } from "./policy.js";

/** Paths are absolute or start with `~/`. In a variable's name, `*` stands for any characters. */
export interface Openings {
  read?: readonly string[];
  write?: readonly string[];
  /** Variables to pass even though they hold credentials. */
  env?: readonly string[];
}

export interface SandboxOptions extends Openings {
  /** Keeps the private homes and the package caches. It is created if it is missing. */
  folder: string;
  /** Command lines that will run inside. The programs and scripts that they name are opened. */
  commands?: readonly string[];
  /** More paths to hide. */
  hide?: readonly string[];
  /** More variables to remove. */
  hideEnv?: readonly string[];
  /** A variable that contains one of these texts is removed. */
  secrets?: readonly string[];
  /** Read-only files for the top of each home, such as a `.gitconfig` without credentials. */
  homeFiles?: Readonly<Record<string, string>>;
  /** The user's variables, which lead to their home and toolchains. Default: `process.env`. */
  userEnv?: NodeJS.ProcessEnv;
}

/** What one command may reach beyond what all may. */
export interface Scope extends Openings {
  /** The folder that it works in. */
  workspace: string;
  loginFolders?: readonly LoginFolder[];
  /** Command lines whose programs and scripts are opened for this command alone. */
  commands?: readonly string[];
  /** Command lines that print its key. The files that they and their scripts name are opened. */
  loginCommands?: readonly string[];
  /** Variables to set. A value that starts with `~/` leads into the private home. */
  setEnv?: Readonly<Record<string, string>>;
  /** See `Policy`. */
  killOnExit?: boolean;
}

export interface Launch {
  argv: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** A folder with files that were written for this command, which it may read. */
  folder?: string;
}

/**
 * Turns a command into a confined one. Start that with exactly the returned variables, and with
 * `detached: true`, so that it cannot type into the user's terminal.
 */
export type Wrapper = (launch: Launch) => Pick<Launch, "argv" | "env">;
