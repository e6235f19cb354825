// Usage, after a build: node bench/run.mjs [SCENARIO...] [--quick] [--sizes 100,1000] [--json FILE]
import { readdirSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { describeMachine, printResults } from "./frame/report.mjs";
import { removeScratch } from "./frame/scratch.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { quick: { type: "boolean" }, sizes: { type: "string" }, json: { type: "string" } },
});
const known = readdirSync(new URL("scenarios", import.meta.url))
  .filter((name) => name.endsWith(".mjs"))
  .map((name) => name.slice(0, -".mjs".length));
const unknown = positionals.filter((name) => !known.includes(name));
if (unknown.length > 0) {
  console.error(`No scenario is named ${unknown.join(", ")}. There are: ${known.join(", ")}.`);
  process.exit(2);
}

const quick = values.quick ?? false;
const sizes = (values.sizes ?? (quick ? "100" : "100,1000,10000")).split(",").map(Number);
const all = {};
console.log(describeMachine());
for (const name of positionals.length > 0 ? positionals : known) {
  const results = [];
  const scenario = await import(`./scenarios/${name}.mjs`);
  console.log(`\n## ${name}: ${scenario.title}\n`);
  try {
    await scenario.run({ quick, sizes, report: (result) => results.push(result) });
  } finally {
    printResults(results);
    removeScratch();
  }
  all[name] = results;
}
if (values.json) writeFileSync(values.json, `${JSON.stringify(all, null, 2)}\n`);
