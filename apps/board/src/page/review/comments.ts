import type { Signal } from "@preact/signals";
import type { LineComment } from "../../requests.js";
import { getStoredSignal } from "../state/storage.js";

export type LineRef = Omit<LineComment, "text">;

/** The line comments on a task that have not been sent yet. */
export function getComments(taskId: string): Signal<LineComment[]> {
  return getStoredSignal<LineComment[]>(`comments:${taskId}`, []);
}

export function isSameLine(a: LineRef, b: LineRef): boolean {
  return a.line === b.line && a.path === b.path && a.code === b.code;
}
