import { toOneLine } from "../text.js";

const maxWarnings = 100;
const maxLength = 500;

/** Collects warnings, and only counts those past a limit. */
export class Warnings {
  readonly #messages: string[] = [];
  #omitted = 0;

  add(message: string): void {
    if (this.#messages.length < maxWarnings) this.#messages.push(toOneLine(message, maxLength));
    else this.#omitted++;
  }

  addAll(messages: Iterable<string>): void {
    for (const message of messages) this.add(message);
  }

  toArray(): string[] {
    const summary = this.#omitted > 0 ? [`… and ${this.#omitted} more warnings.`] : [];
    return [...this.#messages, ...summary];
  }
}
