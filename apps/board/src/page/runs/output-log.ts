const maxLines = 2000;
const maxCharacters = 256 * 1024;

/** The index at which the newest `maxLines` lines, or `maxCharacters` characters, begin. */
function findTailStart(text: string): number {
  let start = text.length;
  for (let lines = 0; lines <= maxLines && start > 0; lines++) {
    start = text.lastIndexOf("\n", start - 1);
  }
  return Math.max(start > 0 ? start + 1 : 0, text.length - maxCharacters);
}

/** Keeps the newest output in an element, scrolled to its end. */
export class OutputLog {
  readonly #element: HTMLElement;
  /** One node that is changed in place, so that new output does not clear a selection. */
  readonly #text = new Text();
  #lastEndPosition = 0;

  constructor(element: HTMLElement) {
    this.#element = element;
    element.append(this.#text);
  }

  get isScrolledUp(): boolean {
    const { scrollHeight, scrollTop, clientHeight } = this.#element;
    // A log that has only been made smaller is not at its end either, but has not scrolled.
    return scrollTop < this.#lastEndPosition && scrollHeight - scrollTop - clientHeight > 24;
  }

  clear(): void {
    this.#text.data = "";
  }

  /** Returns true if old lines were dropped to make room. */
  append(text: string): boolean {
    this.#text.appendData(text);
    const start = findTailStart(this.#text.data);
    this.#text.deleteData(0, start);
    this.scrollToEnd();
    return start > 0;
  }

  scrollToEnd(): void {
    this.#element.scrollTop = this.#element.scrollHeight;
    this.#lastEndPosition = this.#element.scrollTop;
  }
}
