import type { TaskList } from "@tasks/core";
import { formatBackup } from "./backup.js";
import { formatMarkdown } from "./markdown.js";

/** What `exportTasks` can write. */
export const exportFormats = ["jsonl", "markdown"] as const;

/** Options for `exportTasks`. */
export interface ExportOptions {
  /** `jsonl`, the default, is a full backup. `markdown` is the working list as a checklist. */
  format?: (typeof exportFormats)[number];
}

/** Yields a list as chunks of text, because a large backup does not fit in one string. */
export async function* exportTasks(
  list: TaskList,
  { format = "jsonl" }: ExportOptions = {},
): AsyncGenerator<string> {
  if (format === "jsonl") return yield* formatBackup(list);
  let chunk = "";
  for (const line of formatMarkdown((await list.list()).tasks)) {
    chunk += `${line}\n`;
    if (chunk.length < 65_536) continue;
    yield chunk;
    chunk = "";
  }
  yield chunk;
}
