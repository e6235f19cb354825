import { clip, singleLine } from "@tasks/core";
import type { TaskDiff } from "@tasks/worker";
import { parsePatch, type StructuredPatch } from "diff";
import type { Diff, DiffFile, DiffSummary } from "../protocol.js";
import type { LineComment } from "../requests.js";

export const maxDiffBytes = 8 * 1024 * 1024;
const maxLineLength = 2000;

export function parseDiff(diff: TaskDiff): Diff {
  const since = diff.sinceVerdict;
  const sinceVerdict = since && {
    approved: since.approved,
    reason: since.reason,
    files: since.diff && parseFiles(since.diff),
  };
  return { head: diff.head, files: parseFiles(diff), sinceVerdict };
}

/** Splits a unified diff by file. Files past the point where it was truncated get no hunks. */
function parseFiles({ diff, files, truncated }: TaskDiff): DiffFile[] {
  // A diff is truncated between two files, unless its first file is itself too large.
  const complete = truncated && !diff.includes("\ndiff --git ") ? "" : diff;
  // A file that becomes a symbolic link has two patches: a deletion and a creation.
  const patchesByPath = new Map<string, StructuredPatch[]>();
  for (const patch of parsePatch(complete)) {
    const name = patch.isDelete ? patch.oldFileName : patch.newFileName;
    const path = name?.replace(/^[ab]\//, "") ?? "";
    patchesByPath.set(path, [...(patchesByPath.get(path) ?? []), patch]);
  }
  return files.map((file) => addPatches(file, patchesByPath.get(file.path)));
}

export function summarizeDiff({ files, head }: TaskDiff): DiffSummary {
  const sum = (count: "additions" | "deletions"): number =>
    files.reduce((total, file) => total + file[count], 0);
  return { head, files: files.length, additions: sum("additions"), deletions: sum("deletions") };
}

function addPatches(file: DiffFile, patches: StructuredPatch[] | undefined): DiffFile {
  if (!patches) return file;
  const [from, to] = [patches[0]?.oldMode, patches.at(-1)?.newMode];
  const only = patches.length === 1 ? patches[0] : undefined;
  return {
    ...file,
    change: only?.isCreate ? "added" : only?.isDelete ? "deleted" : undefined,
    mode: from && to ? { from, to } : undefined,
    hunks: patches
      .flatMap(({ hunks }) => hunks)
      .map(({ oldStart, newStart, lines }) => ({ oldStart, newStart, lines: lines.map(showLine) })),
  };
}

/** Control and text-direction characters are made visible, so that they cannot disguise code. */
function showLine(line: string): string {
  const shown = clip(line, maxLineLength).replaceAll("\r", "␍").split("\t").map(singleLine);
  const omitted = line.length - maxLineLength;
  return shown.join("\t") + (omitted > 0 ? ` [${omitted + 1} more characters not shown]` : "");
}

/** The text that the agent gets: the reason, then each comment with its file, line and code. */
export function formatRejection(reason: string, comments: LineComment[]): string {
  const paragraphs = comments.map(({ path, line, code, text }) => {
    const location = `${path}:${line}${code.startsWith("-") ? " (removed line)" : ""}`;
    return `${location}: ${text}\n> ${clip(code.slice(1).trim(), 200)}`;
  });
  return [reason.trim(), ...paragraphs].filter(Boolean).join("\n\n");
}
