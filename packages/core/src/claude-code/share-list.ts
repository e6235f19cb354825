import { existsSync, lstatSync } from "node:fs";
import path from "node:path";
import { TaskError } from "../errors.js";
import { readText, toStorageError, writePrivateFile } from "../file-store/disk.js";
import { isSameFolder, linkFolder, withFiles } from "../linking/folder-link.js";
import { toTaskId } from "../model/ids.js";
import { claudeCodeListIdFile, type Settings, toClaudeCodeName } from "../settings/settings.js";
import { ensureGuard, isGuarding } from "./guard.js";

type Warn = (message: string) => void;

/** Where Claude Code looks for the list. */
export function claudeCodePathOf({
  claudeCodeLists,
  list,
}: Pick<Settings, "claudeCodeLists" | "list">): string {
  return path.join(claudeCodeLists, toClaudeCodeName(list));
}

/**
 * Links the list into Claude Code's folder. Claude Code deletes its own folders after 30 days, but
 * not a link or its target. If it already has a list of that name, the two are merged.
 */
export async function shareWithClaudeCode(settings: Settings, warn: Warn): Promise<void> {
  const { folder } = settings;
  const link = claudeCodePathOf(settings);
  const beforeReplacing = (oldTarget: string): void => {
    if (existsSync(link)) throw conflict(`${link} already leads to ${oldTarget}, not ${folder}.`);
    warn(`${link} led to ${oldTarget}, which is not there. It now leads to ${folder}.`);
  };
  try {
    if (settings.databaseUrl) throw conflict("it reads only files, and a database URL is set.");
    const found = lstatSync(link, { throwIfNoEntry: false });
    if (found?.isFile()) throw conflict(`${link} is a file.`);
    if (link === folder || (found?.isDirectory() && isSameFolder(link, folder))) {
      throw conflict(`${folder} is its own folder. Name the list and a data folder outside it.`);
    }
    await linkFolder({ path: link, target: folder, beforeReplacing }, { ...settings, warn });
    await keepGuard(settings, warn);
  } catch (error) {
    throw toStorageError(error, folder);
  }
}

/** Links a new list that Claude Code's variables name, and repairs the guard of a linked list. */
export async function keepSharedWithClaudeCode(settings: Settings, warn: Warn): Promise<void> {
  const link = claudeCodePathOf(settings);
  try {
    if (settings.needsClaudeCodeLink) await shareWithClaudeCode(settings, warn);
    else if (isSameFolder(link, settings.folder) && lstatSync(link).isSymbolicLink()) {
      await keepGuard(settings, warn);
    }
    const idFile = path.join(settings.folder, claudeCodeListIdFile);
    if (settings.claudeCodeListId && existsSync(settings.folder) && !existsSync(idFile)) {
      writePrivateFile(idFile, settings.claudeCodeListId);
    }
  } catch (error) {
    // Reading needs no write access, so this is allowed to fail.
    warn((toStorageError(error, settings.folder) as Error).message);
  }
}

function keepGuard(settings: Settings, warn: Warn): Promise<void> {
  // This file only caches the guard's id, so that opening the list does not have to search for it.
  const hint = path.join(settings.folder, ".guard");
  return withFiles({ ...settings, warn }, async (session) => {
    const id = toTaskId(readText(hint) ?? "");
    if (id !== undefined && (await session.read((draft) => isGuarding(draft, id)))) return;
    writePrivateFile(hint, await session.change("list", ensureGuard));
  });
}

function conflict(message: string): TaskError {
  return new TaskError("invalid_input", `Cannot share the list with Claude Code: ${message}`);
}
