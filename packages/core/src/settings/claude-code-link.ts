import {
  chmodSync,
  existsSync,
  lstatSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import path from "node:path";
import { TaskError } from "../errors.js";
import { asStorageError, codeOf, makeFolder, namesIn, syncFolder } from "../file-store/disk.js";
import { idsOfFiles } from "../file-store/layout.js";
import { claudeCodeNameOf, type Settings } from "./settings.js";

/** Where Claude Code looks for the list. */
export function claudeCodePathOf({
  claudeCodeLists,
  list,
}: Pick<Settings, "claudeCodeLists" | "list">): string {
  return path.join(claudeCodeLists, claudeCodeNameOf(list));
}

/**
 * Makes Claude Code see the list in `folder`. It removes folders of its own that are 30 days old,
 * but neither a link nor its target. A list that it already keeps under the name is moved here.
 */
export function linkFromClaudeCode(settings: Settings): void {
  const { folder } = settings;
  const link = claudeCodePathOf(settings);
  try {
    const found = lstatSync(link, { throwIfNoEntry: false });
    if (found?.isDirectory()) adopt(link, folder);
    makeFolder(folder);
    makeFolder(settings.claudeCodeLists);
    try {
      symlinkSync(folder, link, "junction");
      syncFolder(settings.claudeCodeLists);
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
      if (existsSync(link) && realpathSync(link) === realpathSync(folder)) return;
      const target = lstatSync(link).isSymbolicLink() ? readlinkSync(link) : "another list";
      throw conflict(`${link} already leads to ${target}, not to ${folder}.`);
    }
  } catch (error) {
    throw asStorageError(error, folder);
  }
}

function adopt(theirs: string, folder: string): void {
  if (existsSync(folder) && realpathSync(folder) === realpathSync(theirs)) {
    throw conflict(`${folder} is Claude Code's own folder. Name a data folder outside it.`);
  }
  const isUnused = (list: string): boolean =>
    idsOfFiles(namesIn(list)).length === 0 && namesIn(list).every((name) => name === ".lock");
  if (isUnused(theirs)) {
    rmSync(theirs, { recursive: true });
    return;
  }
  if (!isUnused(folder)) {
    throw conflict(
      `Both ${theirs} and ${folder} hold a list. Export one, import it into the other and remove it.`,
    );
  }
  rmSync(folder, { recursive: true, force: true });
  makeFolder(path.dirname(folder));
  renameSync(theirs, folder);
  chmodSync(folder, 0o700);
  syncFolder(path.dirname(folder));
}

function conflict(message: string): TaskError {
  return new TaskError("invalid_input", `Cannot share the list with Claude Code: ${message}`);
}
