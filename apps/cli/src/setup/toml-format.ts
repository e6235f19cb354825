import { parse, patch, stringify } from "@decimalturn/toml-patch";
import { type ConfigFormat, getTableAt } from "@tasks/project/file-edit";

const servers = "mcp_servers";
const style = { inlineTableStart: 2, bracketSpacing: false };

/** Codex's config. */
export const toml: ConfigFormat = {
  name: "TOML",
  parse(text) {
    try {
      return parse(text);
    } catch (error) {
      // The full message quotes the line, which may hold a secret.
      const { message, line } = error as Error & { line?: number };
      throw new Error(`${message.split("\n").at(-1)}${line ? ` on line ${line}` : ""}`);
    }
  },
  rewrite(text, before, after) {
    const known = getTableAt(before, [servers]);
    const [added] = Object.entries(getTableAt(after, [servers])).filter(([name]) => !known[name]);
    return (added && appendTable(text, ...added)) ?? patch(text, after, style);
  },
};

/** A patch would put a new server between another and the comment above it. */
function appendTable(text: string, name: string, content: unknown): string | undefined {
  const gap = text === "" ? "" : text.endsWith("\n") ? "\n" : "\n\n";
  const table = `${gap}[${servers}.${name}]\n${stringify(content, style)}`;
  const extended = text + (text.includes("\r\n") ? table.replaceAll("\n", "\r\n") : table);
  try {
    parse(extended);
    return extended;
  } catch {
    // The servers are an inline table, which nothing outside its braces can extend.
    return undefined;
  }
}
