import type { LineComment } from "../../requests.js";

export type LineRef = Omit<LineComment, "text">;

/** Line comments are outside the verdict's form, and name it so that Ctrl-Enter sends it. */
export const verdictFormId = "verdict";

export function isSameLine(a: LineRef, b: LineRef): boolean {
  return a.line === b.line && a.path === b.path && a.code === b.code;
}
