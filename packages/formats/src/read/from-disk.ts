import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { ImportError } from "../import-error.js";
import { readBacklog, shelves } from "./backlog.js";
import type { BackupFile } from "./backup.js";
import { readFile } from "./detect.js";
import { splitFrontMatter } from "./front-matter.js";
import { parseJsonValues } from "./json.js";
import { readPlan } from "./plan.js";
import type { Source } from "./source.js";
import { assertImportFits, type TextFile, textFile } from "./text-file.js";

const taskFileName = /^(task_.+|\d+)\.json$/i;
const markdownName = /\.md$/i;

/** Where each tool keeps its tasks, seen from a project or from the tool's own folder. */
const usualPlaces = [
  ".beads/issues.jsonl",
  "issues.jsonl",
  ".taskmaster/tasks/tasks.json",
  "tasks/tasks.json",
  "tasks.json",
  "backlog",
  ".backlog",
  ".tasks",
];

type Load = (file: string) => TextFile;

/** Reads a file, a folder of task files, or a project that holds one tool's tasks. */
export function readPath(target: string): Source | BackupFile {
  let bytes = 0;
  const load: Load = (file) => {
    bytes += statSync(file).size;
    assertImportFits(target, bytes);
    return textFile(file, readFileSync(file));
  };
  return statSync(target).isDirectory() ? readFolder(target, load) : readFile(load(target));
}

function readFolder(folder: string, load: Load): Source | BackupFile {
  const taskFiles = filesIn(folder, taskFileName);
  if (taskFiles.length > 0) return readPlan(taskFiles.map(load).flatMap(parseJsonValues));

  const places = usualPlaces.map((place) => path.join(folder, place)).filter(existsSync);
  if (places.length > 1) {
    throw new ImportError(folder, `it holds several sources, so name one: ${places.join(", ")}`);
  }
  if (places[0]) return readPath(places[0]);

  const backlog = readBacklogFolder(folder, load);
  if (backlog) return backlog;
  const expected = "a beads, Task Master or Backlog.md project, or task_*.json files";
  throw new ImportError(folder, `found no tasks in this folder: name a file, ${expected}`);
}

function readBacklogFolder(folder: string, load: Load): Source | undefined {
  const { dir, base } = path.parse(path.resolve(folder));
  const isShelf = shelves.includes(base) && !existsSync(path.join(folder, "tasks"));
  const shelfOf = (shelf: string): string => (base === "archive" ? base : shelf);
  const files = (isShelf ? [base] : shelves).flatMap((shelf) =>
    filesIn(isShelf ? folder : path.join(folder, shelf), markdownName).map((file) => ({
      ...load(file),
      shelf: shelfOf(shelf),
    })),
  );
  const configFile = path.join(isShelf ? dir : folder, "config.yml");
  const config = existsSync(configFile) ? load(configFile) : undefined;
  const isBacklog = files.some((file) => splitFrontMatter(file.text));
  return isBacklog ? readBacklog(files, config) : undefined;
}

/** In the order of the numbers in their names, which is the order in which they were made. */
function filesIn(folder: string, pattern: RegExp): string[] {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(folder)
    .filter((name) => pattern.test(name) && !name.startsWith("."))
    .sort(new Intl.Collator("en", { numeric: true }).compare)
    .map((name) => path.join(folder, name));
}
