// Fails when a package imports one that is not below it, or reaches into another's files, and
// when a folder of the worker imports a higher one.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";

const adapters = ["tools", "formats", "postgres"];
const libraries = [
  "process",
  "git",
  "github",
  "agents",
  "sandbox",
  "core",
  "runtime",
  "todo-v1",
  "project",
  "worker",
  ...adapters,
];
const mayImport = {
  "packages/process": [],
  "packages/todo-v1": [],
  "packages/sandbox": ["process"],
  "packages/github": [],
  "packages/core": ["process"],
  "packages/git": ["process", "sandbox"],
  "packages/agents": ["process"],
  "packages/runtime": ["process", "git", "agents"],
  "packages/project": ["core", "agents"],
  "packages/worker": [
    "process",
    "sandbox",
    "git",
    "github",
    "agents",
    "core",
    "runtime",
    "project",
  ],
  "packages/tools": ["core", "runtime", "todo-v1"],
  "packages/formats": ["core"],
  "packages/postgres": ["process", "core"],
  "apps/mcp": libraries,
  "apps/board": libraries,
  "apps/cli": [...libraries, "mcp", "board"],
};

/** The worker's folders and top-level files, lowest first. Each may import only those before it. */
const workerLayers =
  `clock keep-awake errors phase executor job guard policies merge-queue summary events options
  worker-status prompts runs checks landing github steps scheduling review report planner
  pull-request follow try-project create-worker work index`.split(/\s+/);

function getWorkerLayer(file) {
  const [name] = path.relative("packages/worker/src", file).split(/[\\/.]/);
  return workerLayers.indexOf(name);
}

function* faultsOf(folder) {
  const allowed = mayImport[folder];
  if (!allowed) return yield `${folder} has no layer: add it to scripts/check-layers.mjs`;
  const sources = readdirSync(path.join(folder, "src"), { recursive: true });
  for (const source of sources.filter((name) => /\.tsx?$/.test(name))) {
    const file = path.join(folder, "src", source);
    const layer = folder === "packages/worker" ? getWorkerLayer(file) : undefined;
    if (layer === -1) yield `${file} has no layer: add it to scripts/check-layers.mjs`;
    const imports = readFileSync(file, "utf8").matchAll(/\b(?:from|import)\s*\(?\s*"([^"]+)"/g);
    for (const [, specifier] of imports) {
      const name = specifier.match(/^@tasks\/([^/]+)/)?.[1];
      const escapes =
        specifier.startsWith(".") &&
        !path.join(path.dirname(file), specifier).startsWith(path.join(folder, path.sep));
      const isOwn = name === path.basename(folder);
      const pointsUp =
        specifier.startsWith(".") &&
        getWorkerLayer(path.join(path.dirname(file), specifier)) > layer;
      if (escapes || pointsUp || (name && !isOwn && !allowed.includes(name))) {
        yield `${file} may not import ${specifier}`;
      }
    }
  }
}

const faults = ["packages", "apps"]
  .filter(existsSync)
  .flatMap((group) => readdirSync(group).map((name) => `${group}/${name}`))
  .flatMap((folder) => [...faultsOf(folder)]);

console.log(faults.join("\n") || "Imports point one way.");
process.exitCode = faults.length > 0 ? 1 : 0;
