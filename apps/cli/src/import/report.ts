import type { GraphShape, ImportResult } from "@tasks/formats";
import { formatCount, formatNumber } from "../terminal/format.js";

const maxStartedIds = 200;

/** Says what the file was read as, what was stored, and what shape the graph has. */
export function formatImportReport(
  { formatName, created, updated, skipped, warnings, shape, started, plan }: ImportResult,
  { dryRun, update }: { dryRun?: boolean; update?: boolean },
): string[] {
  const summary = [
    `${dryRun ? "Would import" : "Imported"} ${formatCount(created, "task")} from ${formatName}`,
    update && `${formatNumber(updated)} ${dryRun ? "to update" : "updated"}`,
    skipped > 0 && `${formatNumber(skipped)} skipped`,
    warnings.length > 0 && formatCount(warnings.length, "warning"),
  ];
  const lines = [`${summary.filter(Boolean).join(", ")}.`, `The file has ${formatShape(shape)}.`];
  if (plan) lines.push(`They are in the plan #${plan.id}, and land on the branch ${plan.branch}.`);
  if (started.length === 0) return lines;
  const ids = started.slice(0, maxStartedIds).join(",");
  const rest = started.length > maxStartedIds ? ` (the first ${maxStartedIds})` : "";
  return [
    ...lines,
    `It marks ${formatCount(started.length, "task")} as in progress, so no agent will take them.`,
    `If nobody is working on them, release them${rest}: tasks release ${ids}`,
  ];
}

/** For example, `8 tasks: 1 can start at once, and the longest chain is 6`. */
export function formatShape({ tasks, ready, longestChain }: GraphShape): string {
  return `${formatCount(tasks, "task")}: ${formatNumber(ready)} can start at once, and the longest chain is ${formatNumber(longestChain)}`;
}
