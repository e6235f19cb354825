import type { TaskId } from "../model/ids.js";

export const placeholder = "[purged]";
/** Shorter text, such as "Done", is more likely to be a coincidence than a quote. */
const minQuoteLength = 8;
/** Text that a program could also use as a name: one word, or a commit id. */
const nameLike = /^([a-z_-]+|[0-9a-f]{40}|[0-9a-f]{64})$/i;

/** Replaces a task's text. In `data`, a string without spaces may be a name, a path or an id. */
export type Redact = (text: string, kind: "prose" | "data") => string;

/** Finds each of a task's texts, and each of their lines, where it is quoted word for word. */
export function createRedactor(id: TaskId, texts: string[]): Redact {
  const parts = texts.flatMap((text) => [text, ...text.split("\n")]).map((part) => part.trim());
  const short = new Set(parts.filter((part) => part && part.length < minQuoteLength));
  // A command gets its task as JSON.
  const long = parts.flatMap((part) =>
    part.length < minQuoteLength ? [] : [part, JSON.stringify(part).slice(1, -1)],
  );
  const quotes = [...new Set(long)].sort((a, b) => b.length - a.length);
  const mention = new RegExp(`(\\n?)^(.*?#${id}\\b)(.*)`, "gm");
  return (text, kind) => {
    const mayBeName = kind === "data" && !/\s/.test(text);
    return quotes
      .reduce(
        (rest, quote) => (mayBeName && nameLike.test(quote) ? rest : erase(rest, quote)),
        text,
      )
      .replace(mention, (_, newline: string, upToId: string, after: string) => {
        // After the task's id, short text counts too. A line with nothing else on it is removed.
        const erased = [...short].reduce(eraseWord, after);
        const isOnlyQuote = upToId === `#${id}` && /^(\W*\[purged\])+\W*$/.test(erased);
        return isOnlyQuote ? "" : newline + upToId + erased;
      });
  };
}

/** Replaces a quote, also where `clip` has cut it short. */
function erase(text: string, quote: string): string {
  const start = quote.slice(0, minQuoteLength);
  if (!text.includes(start)) return text;
  return text.replaceAll(quote, placeholder).replace(/([^…]*)(…|$)/g, (all, before, ellipsis) => {
    let at = ellipsis ? before.indexOf(start, before.length - quote.length) : -1;
    while (at >= 0 && !quote.startsWith(before.slice(at))) at = before.indexOf(start, at + 1);
    return at < 0 ? all : before.slice(0, at) + placeholder;
  });
}

function eraseWord(text: string, word: string): string {
  return text.replaceAll(word, (_, at: number) =>
    /\w/.test(text.charAt(at - 1) + text.charAt(at + word.length)) ? word : placeholder,
  );
}
