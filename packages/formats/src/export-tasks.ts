import type { TaskList } from "@tasks/core";
import { jsonlLines } from "./write/jsonl.js";
import { markdownLines } from "./write/markdown.js";

/** What `exportTasks` can write. */
export const exportFormats = ["jsonl", "markdown"] as const;

/** Settings of `exportTasks`. */
export interface ExportOptions {
  /** `jsonl`, the default, is a full backup. `markdown` is the working list as a checklist. */
  format?: (typeof exportFormats)[number];
}

/** A list as text, in chunks, since a large backup does not fit in one string. */
export async function* exportTasks(
  list: TaskList,
  { format = "jsonl" }: ExportOptions = {},
): AsyncGenerator<string> {
  const lines =
    format === "jsonl" ? jsonlLines(await list.dump()) : markdownLines((await list.list()).tasks);
  let chunk = "";
  for (const line of lines) {
    chunk += `${line}\n`;
    if (chunk.length < 65_536) continue;
    yield chunk;
    chunk = "";
  }
  yield chunk;
}
