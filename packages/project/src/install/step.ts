/** A step that runs once for each content of its inputs. Paths are relative to where it runs. */
export interface DeclaredStep {
  run: string;
  /** Files, folders or glob patterns. */
  inputs: string[];
  /** The files and folders that it makes. */
  outputs: string[];
}

/** One step of a workspace's set-up: a shell command, or one whose result can be cached. */
export type PrepareStep = string | DeclaredStep;

export function getStepCommand(step: PrepareStep): string {
  return typeof step === "string" ? step : step.run;
}

/** What a cacheable step reads and makes. Paths are absolute. */
export interface Install {
  /** The command whose result is cached. */
  run: string;
  /** The files whose content decides the result. Some need not exist. */
  inputs: string[];
  /** Anything else that decides the result, such as settings in the environment. */
  facts: unknown;
  /** The programs whose version decides the result. */
  programs: string[];
  outputs: string[];
  /** Commands that build the project's own code. They run in each workspace, after the install. */
  after: string[];
  /** Texts that files must have while `run` runs, so that it leaves out what `after` does. */
  replacements: Record<string, string>;
}
