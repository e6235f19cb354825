import { cpus, platform } from "node:os";

// A result is { what, ours, unit = "ms", against, baseline, atMost, atLeast }. `ours` and
// `baseline` are numbers or summaries. The target bounds ours ÷ baseline or, with no baseline, ours.

export function describeMachine() {
  return `${cpus().length} × ${cpus()[0]?.model}, ${platform()}, Node ${process.version}. Medians, with quartiles.`;
}

export const medianOf = (measure) => measure.median ?? measure;

export function figure(value) {
  return value.toLocaleString(
    "en",
    value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  );
}

function shown(measure, unit) {
  const spread =
    measure.low === undefined ? "" : ` (${figure(measure.low)}–${figure(measure.high)})`;
  return `${figure(medianOf(measure))} ${unit}${spread}`;
}

function cellsOf({ what, ours, unit = "ms", against = "", baseline, atMost, atLeast }) {
  const hasBaseline = baseline !== undefined;
  const judged = medianOf(ours) / (hasBaseline ? medianOf(baseline) : 1);
  const bound = atMost ?? atLeast;
  const isMet = judged <= (atMost ?? Infinity) && judged >= (atLeast ?? -Infinity);
  return [
    what,
    shown(ours, unit),
    hasBaseline ? `${against}: ${shown(baseline, unit)}` : "",
    hasBaseline && Number.isFinite(judged) ? `${figure(judged)} ×` : "",
    bound === undefined
      ? ""
      : `${atMost === undefined ? "≥" : "≤"} ${figure(bound)} ${isMet ? "met" : "MISSED"}`,
  ];
}

export function printResults(results) {
  if (results.length === 0) return;
  printTable([["What", "Ours", "Beside", "Ratio", "Target"], ...results.map(cellsOf)]);
}

/** Prints a Markdown table, whose first row is its heading. */
export function printTable(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  rows.splice(
    1,
    0,
    widths.map((width) => "-".repeat(width)),
  );
  for (const row of rows)
    console.log(`| ${row.map((cell, at) => cell.padEnd(widths[at])).join(" | ")} |`);
}
