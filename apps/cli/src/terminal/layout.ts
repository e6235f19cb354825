import stringWidth from "fast-string-width";

const gap = "  ";
// ASCII and the symbols that we draw are one column wide, and need no Unicode look-up.
const oneColumnEach = /^[ -~·…→‖✓✗─-▓○◌◎●⠀-⣿]*$/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour starts with one
const colours = /(\x1b\[\d+m)/g;

/** The columns that a line takes in a terminal: none for a colour, two for CJK and emoji. */
export function measureWidth(text: string): number {
  const visible = text.replace(colours, "");
  return oneColumnEach.test(visible) ? visible.length : stringWidth(visible);
}

/** Cuts a line to a width, ending it with `…`. */
export function truncate(text: string, width: number): string {
  if (width === Infinity || measureWidth(text) <= width) return text;
  if (width < 1) return "";
  let [kept, room] = ["", width - 1];
  for (const piece of splitGraphemes(text)) {
    room -= measureWidth(piece);
    if (room < 0) break;
    kept += piece;
  }
  return `${kept}…${kept.includes("\x1b") ? "\x1b[0m" : ""}`;
}

let graphemes: Intl.Segmenter | undefined;

/** Splits text into colour codes and graphemes, which truncation must keep whole. */
function* splitGraphemes(text: string): Generator<string> {
  for (const [at, part] of text.split(colours).entries()) {
    if (at % 2 === 1) yield part;
    else if (oneColumnEach.test(part)) yield* part;
    else {
      graphemes ??= new Intl.Segmenter();
      for (const { segment } of graphemes.segment(part)) yield segment;
    }
  }
}

export interface TableOptions {
  /** No line is wider than this. Pass `getTerminalWidth()`. */
  width?: number;
  /** The column that is truncated first when space is short. Default: the last. */
  flexible?: number;
  /** The share of the line that this column keeps. Past that, the line's end is cut. Default 0.4. */
  keep?: number;
  alignRight?: number[];
}

/** Aligns cells, which may be coloured, in columns. A column with nothing in it takes no space. */
export function table(rows: string[][], options: TableOptions = {}): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [at, cell] of row.entries())
      widths[at] = Math.max(widths[at] ?? 0, measureWidth(cell));
  }
  const { width = Infinity, flexible = widths.length - 1, keep = 0.4, alignRight = [] } = options;
  const total = widths.reduce((sum, each) => sum + (each && each + gap.length), -gap.length);
  const natural = widths[flexible] ?? 0;
  const minWidth = Math.min(natural, Math.floor(width * keep));
  if (total > width) widths[flexible] = Math.max(minWidth, natural - (total - width));
  // With no limit nothing is cut, but one very long cell must not pad every other row.
  if (width === Infinity) widths[flexible] = Math.min(natural, 80);

  return rows.map((row) => {
    const cells = row.flatMap((cell, at) => {
      const room = widths[at] ?? 0;
      if (room === 0) return [];
      const text = at === flexible && width < Infinity ? truncate(cell, room) : cell;
      const padding = " ".repeat(Math.max(0, room - measureWidth(text)));
      return alignRight.includes(at) ? padding + text : text + padding;
    });
    return truncate(cells.join(gap).trimEnd(), width);
  });
}

/** Breaks lines at spaces. A word that is longer than the width stays whole. */
export function wrap(text: string, width: number): string[] {
  if (text === "") return [];
  if (width === Infinity) return text.split("\n");
  const line = new RegExp(`.{1,${Math.max(20, width)}}(?: |$)|\\S+ ?`, "g");
  return text.split("\n").flatMap((each) => each.match(line)?.map((part) => part.trimEnd()) ?? "");
}
