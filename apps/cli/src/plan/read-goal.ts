import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding-lite.js";
import { CommandError } from "../framework/errors.js";

/** About 120,000 tokens, which leaves a model room to read the repository too. */
const maxBytes = 500 * 1024;

/** The text of a document that states a goal. */
export async function readGoalFile(file: string): Promise<string> {
  const refuse = (cause: string): CommandError =>
    new CommandError("invalid_input", `Cannot plan from ${file}: ${cause}.`);
  const bytes = await buffer(createReadStream(file, { end: maxBytes })).catch(
    ({ code, message }: NodeJS.ErrnoException) => {
      throw refuse(
        { ENOENT: "there is no such file", EISDIR: "it is a folder" }[code as string] ?? message,
      );
    },
  );
  if (bytes.length > maxBytes) throw refuse("it is larger than 500 KB");
  let text: string;
  try {
    text = new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw refuse("it is not text. Save it as UTF-8");
  }
  if (text.includes("\0")) throw refuse("it is not text. Save it as UTF-8");
  if (!text.trim()) throw refuse("it is empty");
  return text.replaceAll("\r\n", "\n").trim();
}
