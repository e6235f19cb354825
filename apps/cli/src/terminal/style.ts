import { fstatSync } from "node:fs";

const codes = {
  bold: [1, 22],
  dim: [2, 22],
  red: [31, 39],
  green: [32, 39],
  yellow: [33, 39],
  blue: [34, 39],
  magenta: [35, 39],
  cyan: [36, 39],
} as const;

export type Colour = keyof typeof codes;
export type Style = Record<Colour, (text: string) => string>;

/** Whether stdout, or stderr, is a terminal that understands escape sequences. */
export function isTerminal(stream: "stdout" | "stderr" = "stdout"): boolean {
  const descriptor = stream === "stdout" ? 1 : 2;
  // node:tty loads Node's streams and networking, which output to a pipe or a file does not need.
  if (process.env.TERM === "dumb" || !fstatSync(descriptor).isCharacterDevice()) return false;
  return process.getBuiltinModule("node:tty").isatty(descriptor);
}

/** The columns of the terminal, or no limit when stdout is not one. */
export function getTerminalWidth(): number {
  return (isTerminal() && process.stdout.columns) || Infinity;
}

function createStyle(stream: "stdout" | "stderr"): Style {
  let isOn: boolean | undefined;
  const painters = Object.entries(codes).map(([name, [open, close]]) => [
    name,
    (text: string): string => {
      isOn ??= !process.env.NO_COLOR && isTerminal(stream);
      return isOn && text ? `\x1b[${open}m${text}\x1b[${close}m` : text;
    },
  ]);
  return Object.fromEntries(painters);
}

/** Colours for stdout. They do nothing off a terminal or under `NO_COLOR`. */
export const style = createStyle("stdout");
export const errorStyle = createStyle("stderr");
