import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync } from "node:fs";
import type { TaskId } from "../model/ids.js";
import type { Entry } from "../model/task.js";
import { getErrorCode } from "./disk.js";
import type { Layout } from "./layout.js";
import { decodeTask } from "./task-format.js";

/** A task's file as it is on disk, or why it could not be opened. */
export interface TaskFile {
  archived: boolean;
  text?: string;
  fault?: string;
}

// An object, since Node would build one from a bare "utf8" on every call.
const asText = { encoding: "utf8", flag: "r" } as const;

export function readTaskFile(layout: Layout, id: TaskId): TaskFile | undefined {
  return readFileIn(layout, id, false) ?? readFileIn(layout, id, true);
}

export function hasTaskFile(layout: Layout, id: TaskId): boolean {
  return existsSync(layout.task(id)) || existsSync(layout.task(id, true));
}

function readFileIn(layout: Layout, id: TaskId, archived: boolean): TaskFile | undefined {
  const file = layout.task(id, archived);
  try {
    const text = readFileSync(file, asText);
    // Rewriting a file in another encoding would destroy the letters that did not decode.
    const isForeign = text.includes("\ufffd") && !isUtf8(readFileSync(file));
    return isForeign ? { archived, fault: "it is not saved as UTF-8" } : { archived, text };
  } catch (error) {
    if (getErrorCode(error) === "ENOENT") return undefined;
    if (["EMFILE", "ENFILE", "ENOMEM", "ENOTDIR"].includes(getErrorCode(error) ?? "")) throw error;
    return { archived, fault: `it cannot be opened (${getErrorCode(error)})` };
  }
}

export function isSameFile(a: TaskFile | undefined, b: TaskFile | undefined): boolean {
  return a?.archived === b?.archived && a?.text === b?.text;
}

export function toEntry(layout: Layout, id: TaskId, file: TaskFile | undefined): Entry | undefined {
  if (!file) return undefined;
  let fault = file.fault;
  try {
    if (file.text !== undefined) return decodeTask(id, file.text, file.archived);
  } catch (error) {
    const { message } = error as Error;
    fault =
      error instanceof SyntaxError
        ? `it is not valid JSON (${message})`
        : message.replace(/\.$/, "");
  }
  return {
    id,
    unreadable: `Task #${id} cannot be read from ${layout.task(id, file.archived)}: ${fault}.`,
  };
}
