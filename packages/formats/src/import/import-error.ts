import { TaskError, type TaskErrorCode } from "@tasks/core";

/** A file that cannot be imported. Nothing was changed. */
export class ImportError extends TaskError {
  override readonly name = "ImportError";
  /** The file and, where there is one, the line: `plan.md:12`. */
  readonly place: string;

  constructor(place: string, cause: string, code: TaskErrorCode = "invalid_input") {
    super(code, `Cannot import ${place}: ${cause}.`);
    this.place = place;
  }
}

/** The error for a readable file in which no tasks can be identified with confidence. */
export function createNotAPlanError(place: string, cause: string): ImportError {
  const hint = "To have an agent turn it into tasks, use tasks plan --file";
  return new ImportError(place, `${cause}. ${hint}`);
}
