import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { ImportError } from "../import-error.js";
import { splitFrontMatter } from "../parsers/front-matter.js";
import { parseJsonValues } from "../parsers/json.js";
import { assertSizeWithinLimit, type TextFile, toTextFile } from "../parsers/text-file.js";
import { backlogFolders, readBacklog } from "../readers/backlog.js";
import type { BackupFile } from "../readers/backup.js";
import { readPlan } from "../readers/json-plan.js";
import type { Source } from "../source.js";
import { readFile } from "./detect-format.js";

const taskFileName = /^(task_.+|\d+)\.json$/i;
const markdownName = /\.md$/i;

/** Where each tool keeps its tasks, relative to a project or to the tool's own folder. */
const defaultPaths = [
  ".beads/issues.jsonl",
  "issues.jsonl",
  ".taskmaster/tasks/tasks.json",
  "tasks/tasks.json",
  "tasks.json",
  "backlog",
  ".backlog",
  ".tasks",
];

const beadsExport = "bd export -o .beads/issues.jsonl";

type Load = (file: string) => TextFile;

/** Reads a file, a folder of task files, or a project that holds one tool's tasks. */
export function readPath(target: string): Source | BackupFile {
  let bytes = 0;
  const load: Load = (file) => {
    bytes += statSync(file).size;
    assertSizeWithinLimit(target, bytes);
    return toTextFile(file, readFileSync(file));
  };
  if (statSync(target).isDirectory()) return readFolder(target, load);
  const source = readFile({ ...load(target), projectPath: findProjectPath(target) });
  if (source.format === "beads" && hasBeadsDatabase(path.dirname(target))) {
    source.warn(
      `${target} may be older than the beads database. To refresh it, run ${beadsExport}.`,
    );
  }
  return source;
}

/** Relative to the repository's root, so that it is also valid in a worktree or another clone. */
export function findProjectPath(file: string): string {
  const absolute = path.resolve(file);
  for (let folder = path.dirname(absolute); ; folder = path.dirname(folder)) {
    if (existsSync(path.join(folder, ".git"))) return path.relative(folder, absolute);
    if (folder === path.dirname(folder)) return absolute;
  }
}

function hasBeadsDatabase(folder: string): boolean {
  return ["embeddeddolt", "dolt", "beads.db"].some((name) => existsSync(path.join(folder, name)));
}

function readFolder(folder: string, load: Load): Source | BackupFile {
  const taskFiles = listFiles(folder, taskFileName);
  if (taskFiles.length > 0) {
    return readPlan(taskFiles.flatMap((file) => [...parseJsonValues(load(file))]));
  }

  const places = defaultPaths.map((place) => path.join(folder, place)).filter(existsSync);
  if (places.length > 1) {
    throw new ImportError(folder, `it holds several sources, so name one: ${places.join(", ")}`);
  }
  if (places[0]) return readPath(places[0]);

  const backlog = readBacklogFolder(folder, load);
  if (backlog) return backlog;
  if (path.basename(path.resolve(folder)) === ".beads" || existsSync(path.join(folder, ".beads"))) {
    throw new ImportError(folder, `beads has not exported its issues: run ${beadsExport}`);
  }
  const expected = "a beads, Task Master or Backlog.md project, or task_*.json files";
  throw new ImportError(folder, `found no tasks in this folder: name a file, ${expected}`);
}

function readBacklogFolder(folder: string, load: Load): Source | undefined {
  const { dir, base } = path.parse(path.resolve(folder));
  const isSubfolder = backlogFolders.includes(base) && !existsSync(path.join(folder, "tasks"));
  const resolveFolder = (name: string): string => (base === "archive" ? base : name);
  const files = (isSubfolder ? [base] : backlogFolders).flatMap((folderName) =>
    listFiles(isSubfolder ? folder : path.join(folder, folderName), markdownName).map((file) => ({
      ...load(file),
      folder: resolveFolder(folderName),
    })),
  );
  const root = isSubfolder ? dir : folder;
  const configFile = ["config.yml", "../backlog.config.yml"]
    .map((name) => path.join(root, name))
    .find(existsSync);
  const config = configFile === undefined ? undefined : load(configFile);
  const isBacklog = files.some((file) => splitFrontMatter(file.text));
  return isBacklog ? readBacklog(files, config) : undefined;
}

/** Sorts by the numbers in the names, which is the order of creation. */
function listFiles(folder: string, pattern: RegExp): string[] {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(folder)
    .filter((name) => pattern.test(name) && !name.startsWith("."))
    .sort(new Intl.Collator("en", { numeric: true }).compare)
    .map((name) => path.join(folder, name));
}
