// Usage, after a build: node bench/run.mjs [SCENARIO...] [OPTION...]. README.md has the options.
import { existsSync, readdirSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";
import { rerunInNetworkNamespace } from "./frame/network.mjs";
import { describeMachine, printResults } from "./frame/report.mjs";
import { removeScratch } from "./frame/scratch.mjs";

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    quick: { type: "boolean", default: false },
    sizes: { type: "string" },
    json: { type: "string" },
    peers: { type: "string" },
    baseline: { type: "string" },
    shapes: { type: "string" },
    cpu: { type: "boolean" },
    cases: { type: "string" },
    seed: { type: "string" },
    profile: { type: "boolean" },
    project: { type: "string" },
    check: { type: "string" },
    rounds: { type: "string" },
    sandbox: { type: "boolean" },
  },
});

function exitWithError(message) {
  console.error(message);
  process.exit(2);
}

const known = readdirSync(new URL("scenarios", import.meta.url))
  .filter((name) => name.endsWith(".mjs"))
  .map((name) => name.slice(0, -".mjs".length));
const unknown = positionals.filter((name) => !known.includes(name));
if (unknown.length > 0)
  exitWithError(`No scenario is named ${unknown.join(", ")}. There are: ${known.join(", ")}.`);

const peerFolder = options.peers && path.resolve(options.peers);
if (peerFolder) {
  const bin = path.join(peerFolder, "bin");
  if (!existsSync(bin))
    exitWithError(`${peerFolder} has no peers. Run bench/install-peers.sh first.`);
  rerunInNetworkNamespace();
  process.env.PATH = `${bin}${path.delimiter}${process.env.PATH}`;
}

const { quick } = options;
const hasPeers = Boolean(peerFolder);
const all = {};
console.log(describeMachine());
for (const name of positionals.length > 0 ? positionals : known) {
  // Node 20 stops resolving symbolic links while the last file that it looked at is a pipe.
  statSync(".");
  const scenario = await import(`./scenarios/${name}.mjs`);
  if (scenario.onlyWhenNamed && positionals.length === 0) continue;
  const defaultSizes = quick ? [100] : (scenario.defaultSizes ?? [100, 1000, 10_000]);
  const sizes = options.sizes?.split(",").map(Number) ?? defaultSizes;
  const results = [];
  const report = (result) => results.push(result);
  console.log(`\n## ${name}: ${scenario.title}\n`);
  all[name] = results;
  try {
    all[name] = (await scenario.run({ quick, sizes, report, hasPeers, options })) ?? results;
  } catch (error) {
    // The other scenarios' figures are still useful.
    console.error(error);
    process.exitCode = 1;
  }
  printResults(results);
  removeScratch();
  if (options.json) writeFileSync(options.json, `${JSON.stringify(all, null, 2)}\n`);
}
