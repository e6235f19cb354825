import type { TaskFailure } from "./summary.js";

const longestStreak = 3;

/**
 * Notices that failures have nothing to do with the tasks, as when an agent is not logged in:
 * one task after another fails at once, and with the same words.
 */
export class FailureStreak {
  failures: TaskFailure[] = [];

  get isTooLong(): boolean {
    return this.failures.length >= longestStreak;
  }

  add(failure: TaskFailure): void {
    const [first] = this.failures;
    if (first && !this.isTooLong && gistOf(first) !== gistOf(failure)) this.reset();
    this.failures.push(failure);
  }

  reset(): void {
    this.failures = [];
  }
}

/** Leaves out what differs from one time to the next: the subject, ids, counts and times. */
function gistOf({ subject, cause, output = "" }: TaskFailure): string {
  // An exit code alone says little. Any other cause says more than an agent's ever-changing words.
  return (/Exit code \d+$/.test(cause) ? `${cause}\n${output}` : cause)
    .split(/\s+/)
    .filter((word) => !/\d/.test(word))
    .map((word) => word.replace(/^\W+|\W+$/g, ""))
    .filter((word) => !subject.includes(word))
    .join(" ");
}
