// Usage: node bench/chart.mjs RESULTS.json... [--out FILE]. The results are those of `run.mjs --json`.
import { readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { medianOf } from "./frame/report.mjs";

/** `what` matches a result. The last size that matches is drawn, and the captured text goes in the note. */
const headlines = [
  { title: "Plan to merged branch", scenario: "plan", what: /^(a graph of \d+, -j \d+)/ },
  { title: "Add a task", note: "CLI", scenario: "cli", what: /^add, (.*)/ },
  { title: "List what is ready", note: "CLI", scenario: "cli", what: /^ready, (.*)/ },
  { title: "Create a task", note: "MCP", scenario: "mcp", what: /^create, (.*)/ },
  { title: "List what is ready", note: "MCP", scenario: "mcp", what: /^ready, (.*)/ },
  { title: "Start the server", note: "MCP", scenario: "mcp", what: /^start to .*?, (.*)/ },
  { title: "Server memory", note: "MCP", scenario: "mcp", what: /^peak memory, (.*)/ },
  { title: "Tasks taken twice", scenario: "team", what: /^(.*): taken twice/ },
  { title: "Tasks lost", scenario: "team", what: /^(.*): lost/ },
  { title: "Run a command", note: "start to result", scenario: "runs spooler", what: /^run true/ },
  { title: "Run a chain", scenario: "work spooler", what: /^(a chain of \d+)/ },
];

const nonPeers = ["node -e 0", "lower bound"];

const [width, columnGap, barHeight, rowHeight] = [860, 44, 15, 22];
const panelWidth = (width - columnGap) / 2;
const [nameWidth, valueWidth] = [92, 76];

// The page's colours are unknown, so text is a grey that reads on white and on black alike.
const style = `
  text { font: 13px system-ui, -apple-system, "Segoe UI", Helvetica, Arial, sans-serif; fill: #737c87 }
  .title { font-size: 15px; font-weight: 600 }
  .note { font-size: 12px; font-weight: 400 }
  rect { fill: #8b949e; fill-opacity: 0.45 }
  line { stroke: #8b949e; stroke-opacity: 0.35 }
  .ours text { fill: #2f7df0; font-weight: 700 }
  .ours rect { fill: #2f7df0; fill-opacity: 1 }
`;

function createPanel({ title, note, scenario, what }, results) {
  const matches = scenario
    .split(" ")
    .flatMap((name) => results[name] ?? [])
    .filter((result) => what.test(result.what));
  const rows = matches.filter((result) => result.what === matches.at(-1).what);
  const peers = rows.filter(({ against }) => against && !nonPeers.includes(against));
  if (peers.length === 0) return [];
  const [{ ours, unit = "ms", what: found }] = rows;
  const bars = peers
    .map(({ against, baseline }) => {
      const [name, outOf] = against.split(", ");
      return { name, outOf, value: medianOf(baseline) };
    })
    .sort((a, b) => a.value - b.value);
  return {
    title,
    note: [note, found.match(what)[1]].filter(Boolean).join(", "),
    unit,
    bars: [{ name: "tasks", value: medianOf(ours) }, ...bars],
  };
}

function formatValue(value, unit) {
  if (unit === "tasks") return String(value);
  if (unit === "ms" && value >= 1000) return formatValue(value / 1000, "s");
  return `${value.toLocaleString("en", { maximumSignificantDigits: value < 100 ? 2 : 3 })} ${unit}`;
}

function drawPanel({ title, note, unit, bars }, left, top) {
  const max = Math.max(...bars.map(({ value }) => value)) || 1;
  const rows = bars.map(({ name, value, outOf = "" }, at) => {
    const length = value && Math.max(2, (value / max) * (panelWidth - nameWidth - valueWidth));
    return `  <g${at === 0 ? ' class="ours"' : ""} transform="translate(0 ${34 + at * rowHeight})">
    <text y="12">${name}</text>
    <rect x="${nameWidth}" width="${length.toFixed(1)}" height="${barHeight}" rx="2"/>
    <text x="${(nameWidth + length + 7).toFixed(1)}" y="12">${formatValue(value, unit)} ${outOf}</text>
  </g>`;
  });
  return `<g transform="translate(${left} ${top})">
  <text class="title" y="15">${title}</text>
  <text class="note" x="${panelWidth}" y="15" text-anchor="end">${note}</text>
  <line x2="${panelWidth}" y1="24" y2="24"/>
${rows.join("\n")}
</g>`;
}

function drawChart(panels) {
  const parts = [];
  let top = 0;
  for (let at = 0; at < panels.length; at += 2) {
    const pair = panels.slice(at, at + 2);
    parts.push(
      ...pair.map((panel, column) => drawPanel(panel, column * (panelWidth + columnGap), top)),
    );
    top += 54 + rowHeight * Math.max(...pair.map(({ bars }) => bars.length));
  }
  const height = top + 12;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img">
<title>tasks beside its peers</title>
<style>${style}</style>
${parts.join("\n")}
<text class="note" y="${top + 6}">Shorter is better. Times are medians, on one machine. Each panel has a linear scale of its own.</text>
</svg>
`;
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { out: { type: "string" } },
});
const results = Object.assign(
  {},
  ...positionals.map((file) => JSON.parse(readFileSync(file, "utf8"))),
);
const panels = headlines.flatMap((headline) => createPanel(headline, results));
if (panels.length === 0) {
  console.error("There is nothing to draw. Name the --json file of a run with --peers.");
  process.exit(2);
}
writeFileSync(
  values.out ?? new URL("../docs/images/performance.svg", import.meta.url),
  drawChart(panels),
);
