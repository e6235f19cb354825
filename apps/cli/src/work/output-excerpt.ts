import type { TaskFailure } from "@tasks/worker";

const firstLines = 10;

/** The last lines of a failure's output. Those of a set-up follow its first, where installers often give the cause. */
export function getOutputExcerpt(
  { kind, output }: Pick<TaskFailure, "kind" | "output">,
  lastLines: number,
): string[] {
  const lines = output ? output.split("\n") : [];
  if (kind !== "prepare") return lines.slice(-lastLines);
  if (lines.length <= firstLines + lastLines) return lines;
  return [...lines.slice(0, firstLines), "…", ...lines.slice(-lastLines)];
}
