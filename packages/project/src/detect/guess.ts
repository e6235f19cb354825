import type { PrepareStep } from "../install/step.js";

/** How one toolchain would install and test a project. Commands run in the project's folder. */
export interface Guess {
  /** The program that the commands need, such as `pnpm`. */
  tool: string;
  /** The lockfile, if `prepare` installs exactly what one says. */
  lockfile?: string;
  prepare: PrepareStep[];
  check?: string;
  /** Build folders that are safe to keep from one check to the next. */
  cacheDirs?: string[];
}
