import { defaultPriority, printable, type Task } from "@tasks/core";
import { digest, joinLines, toOneLine } from "../../text.js";
import type { SourceTask } from "../source.js";

/** The fields that `--update` can change. Stored checksums depend on this order. */
export const updatableFields = [
  "subject",
  "description",
  "priority",
  "labels",
  "hold",
  "status",
  "parent",
  "blockedBy",
] as const;

export type UpdatableField = (typeof updatableFields)[number];

/** A field as text that ignores what an export would change. A default value is empty. */
export function normalizeField(task: SourceTask | Task, field: UpdatableField): string {
  const { description = "", priority = defaultPriority, labels = [], blockedBy, status } = task;
  switch (field) {
    case "description":
      return joinLines(printable(description).split("\n")).trim();
    case "priority":
      return priority === defaultPriority ? "" : `${priority}`;
    case "labels":
      return [...new Set(labels.map((label) => toOneLine(label)))].sort().join("\n");
    case "status":
      return status === "completed" ? status : "";
    case "blockedBy":
      return [...new Set(blockedBy)].sort().join("\n");
    default:
      return toOneLine(task[field] ?? "");
  }
}

export function hashField(task: SourceTask | Task, field: UpdatableField): string {
  const text = normalizeField(task, field);
  return text && digest(text);
}

/**
 * A hash of each field as the file had it, stored as `metadata.importChecksum`. A later import
 * compares with it, to tell a change in the file from an edit that was made in the list.
 */
export function createChecksum(task: SourceTask): string {
  return updatableFields.map((field) => hashField(task, field)).join(".");
}

export function readChecksum({ metadata }: Task): Map<UpdatableField, string> | undefined {
  if (typeof metadata?.importChecksum !== "string") return undefined;
  const hashes = metadata.importChecksum.split(".");
  return new Map(updatableFields.map((field, at) => [field, hashes[at] ?? ""]));
}
