import { cpus, platform } from "node:os";

// A result is { what, ours, unit = "ms", against, baseline, atMost, atLeast }. `ours` and
// `baseline` are numbers or summaries. The target applies to ours ÷ baseline, or to `ours` alone
// if there is no baseline.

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

function formatMeasure(measure, unit) {
  const spread =
    measure.low === undefined ? "" : ` (${figure(measure.low)}–${figure(measure.high)})`;
  return `${figure(medianOf(measure))} ${unit}${spread}`;
}

function formatRow({ what, ours, unit = "ms", against = "", baseline, atMost, atLeast }) {
  const hasBaseline = baseline !== undefined;
  const value = medianOf(ours) / (hasBaseline ? medianOf(baseline) : 1);
  const target = atMost ?? atLeast;
  const isMet = value <= (atMost ?? Infinity) && value >= (atLeast ?? -Infinity);
  return [
    what,
    formatMeasure(ours, unit),
    hasBaseline ? `${against}: ${formatMeasure(baseline, unit)}` : "",
    hasBaseline && Number.isFinite(value) ? `${figure(value)} ×` : "",
    target === undefined
      ? ""
      : `${atMost === undefined ? "≥" : "≤"} ${figure(target)} ${isMet ? "met" : "MISSED"}`,
  ];
}

export function printResults(results) {
  if (results.length === 0) return;
  printTable([["What", "Ours", "Baseline", "Ratio", "Target"], ...results.map(formatRow)]);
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
