import { measureWidth } from "./layout.js";
import { print, write } from "./output.js";

export interface Moment {
  width: number;
  height: number;
  now: number;
  /** This frame is the last, and stays on the terminal. */
  still: boolean;
}

const repaintMs = 100;
const control = {
  hideCursor: "\x1b[?25l",
  showCursor: "\x1b[?25h",
  enterFullScreen: "\x1b[?1049h\x1b[H",
  leaveFullScreen: "\x1b[?1049l",
  // The terminal shows the frame at once, and clips a line that it measures wider than we do.
  beginFrame: "\x1b[?2026h\x1b[?7l",
  endFrame: "\x1b[?7h\x1b[?2026l",
  home: "\x1b[H",
  clearLine: "\x1b[2K",
  clearBelow: "\x1b[J",
};

/** Lines that are kept up to date in place on a terminal. Only lines that changed are written. */
export class Screen {
  readonly #render: (moment: Moment) => string[];
  readonly #fullScreen: boolean;
  readonly #timer: NodeJS.Timeout;
  /** The cursor rests at the start of the line below these. */
  #painted: string[] = [];
  #isShowing = false;

  /** `render` must keep within the width and height. Without `fullScreen` it paints at the cursor. */
  constructor(render: (moment: Moment) => string[], { fullScreen = false } = {}) {
    this.#render = render;
    this.#fullScreen = fullScreen;
    this.#timer = setInterval(() => this.paint(), repaintMs).unref();
    process.stdout.on("resize", this.#redraw);
    for (const [event, listener] of this.#listeners) process.on(event, listener);
    this.#show();
  }

  /** Paints now, rather than at the next tick. */
  paint(): void {
    if (!this.#isShowing) return;
    const changes = this.#changesTo(this.#lines(false));
    if (changes) write(control.beginFrame + changes + control.endFrame);
  }

  /** Prints lines that stay, above the frame. */
  log(lines: string | string[]): void {
    if (this.#isShowing) this.#redraw(`${[lines].flat().join("\n")}\n`);
    else print(lines);
  }

  /** Restores the terminal, and leaves the last frame on it. */
  close(): void {
    clearInterval(this.#timer);
    process.stdout.off("resize", this.#redraw);
    for (const [event, listener] of this.#listeners) process.off(event, listener);
    if (!this.#isShowing) return;
    this.#hide();
    print(this.#lines(true));
  }

  #lines(still: boolean): string[] {
    const { columns, rows } = process.stdout;
    const height = Math.max(1, (rows || 24) - 1);
    return this.#render({ width: columns || 80, height, now: Date.now(), still }).slice(0, height);
  }

  #changesTo(lines: string[]): string {
    const last = this.#painted;
    if (lines.length === last.length && lines.every((line, at) => line === last[at])) return "";
    this.#painted = lines;
    const rows = lines.map(
      (line, at) => `${line === last[at] ? "" : control.clearLine + line}\r\n`,
    );
    return this.#toTop(last.length) + rows.join("") + control.clearBelow;
  }

  #toTop(rows: number): string {
    if (this.#fullScreen) return control.home;
    return rows > 0 ? `\r\x1b[${rows}A` : "\r";
  }

  #erase(): string {
    // A terminal that has become narrower has wrapped what was painted.
    const columns = process.stdout.columns || 80;
    const countRows = (line: string): number =>
      Math.max(1, Math.ceil(measureWidth(line) / columns));
    const rows = this.#painted.reduce((sum, line) => sum + countRows(line), 0);
    this.#painted = [];
    return this.#toTop(rows) + control.clearBelow;
  }

  readonly #redraw = (above = ""): void => {
    if (!this.#isShowing) return;
    const erased = this.#erase() + above;
    write(erased + control.beginFrame + this.#changesTo(this.#lines(false)) + control.endFrame);
  };

  readonly #show = (): void => {
    if (this.#isShowing) return;
    this.#isShowing = true;
    write((this.#fullScreen ? control.enterFullScreen : "") + control.hideCursor);
  };

  readonly #hide = (): void => {
    if (!this.#isShowing) return;
    this.#isShowing = false;
    write(this.#erase() + (this.#fullScreen ? control.leaveFullScreen : "") + control.showCursor);
  };

  readonly #listeners: [string, () => void][] = Object.entries({
    exit: this.#hide,
    SIGCONT: this.#show,
    SIGQUIT: (): void => process.exit(131),
    SIGTSTP: (): void => {
      this.#hide();
      process.kill(process.pid, "SIGSTOP");
    },
  });
}
