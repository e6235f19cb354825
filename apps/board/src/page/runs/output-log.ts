const mostLines = 2000;
const mostCharacters = 256 * 1024;
/** Drawing rests this many times as long as it took, so a flood leaves the page usable. */
const restFactor = 5;

/** Where the part of a text that is kept begins. */
function startOfNewest(text: string): number {
  let start = text.length;
  for (let lines = 0; lines <= mostLines && start > 0; lines++) {
    start = text.lastIndexOf("\n", start - 1);
  }
  return Math.max(start > 0 ? start + 1 : 0, text.length - mostCharacters);
}

/** Keeps the newest output in an element. It stays at the end, unless the reader has scrolled up. */
export class OutputLog {
  readonly #element: HTMLElement;
  readonly #onCut: () => void;
  /** One node, changed in place, so that a selection survives what arrives. */
  readonly #shown = new Text();
  #waiting = "";
  #restarts = false;
  #restsUntil = 0;
  #timer?: number;

  constructor(element: HTMLElement, onCut: () => void) {
    this.#element = element;
    this.#onCut = onCut;
    element.append(this.#shown);
  }

  add(text: string, restarts: boolean): void {
    this.#waiting = restarts ? text : this.#waiting + text;
    this.#restarts ||= restarts;
    this.#timer ??= window.setTimeout(() => this.#draw(), this.#restsUntil - performance.now());
  }

  #draw(): void {
    const began = performance.now();
    const element = this.#element;
    const isAtEnd = element.scrollHeight - element.scrollTop - element.clientHeight < 24;
    if (this.#restarts) this.#shown.data = "";
    this.#shown.appendData(this.#waiting);
    const start = startOfNewest(this.#shown.data);
    if (start > 0) {
      this.#shown.deleteData(0, start);
      this.#onCut();
    }
    // Asking for the height lays the text out now, which makes that part of the time taken.
    const { scrollHeight } = element;
    if (isAtEnd) element.scrollTop = scrollHeight;

    [this.#waiting, this.#restarts, this.#timer] = ["", false, undefined];
    const now = performance.now();
    this.#restsUntil = now + restFactor * (now - began);
  }
}
