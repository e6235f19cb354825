import { Fields, isRecord } from "../parsers/fields.js";
import type { SourceNote } from "../source.js";

/** Reads an issue's `comments`, which are strings or objects, as notes. */
export function readComments(issue: Fields, warn: (message: string) => void): SourceNote[] {
  return issue.readItems("comments").flatMap((item) => {
    if (typeof item.value === "string") return item.value ? { text: item.value } : [];
    const comment = new Fields(item);
    const text =
      comment.readProse("text") ?? comment.readProse("body") ?? comment.readProse("content");
    const author = isRecord(comment.peek("author"))
      ? new Fields(comment.take("author")).readText("login")
      : comment.readText("author");
    return text ? { text, author, at: comment.readTime("created_at", warn) } : [];
  });
}
