import { load, YAMLException } from "js-yaml";
import { ImportError } from "../import-error.js";
import { Fields } from "./fields.js";
import type { TextFile } from "./text-file.js";

const frontMatter = /^(\s*---[ \t]*\n)(.*?)(?<=\n)---[ \t]*(?=\n|$)/s;

/** Returns the YAML between the `---` lines that open a file, and the text after it. */
export function splitFrontMatter(
  text: string,
): { yaml: string; firstLine: number; body: string } | undefined {
  const match = frontMatter.exec(text);
  if (!match) return undefined;
  const [whole, opening = "", yaml = ""] = match;
  return { yaml, firstLine: opening.split("\n").length, body: text.slice(whole.length) };
}

export function parseYaml({ name, text }: TextFile, firstLine = 1): Fields {
  const locate = ([field]: unknown[]): string => {
    const offset = text.split("\n").findIndex((line) => line.startsWith(`${field}:`));
    return `${name}:${firstLine + Math.max(offset, 0)}`;
  };
  try {
    // Aliases can expand a small file into a huge value.
    return new Fields({ value: load(quoteBareText(text), { maxAliases: 0 }), locate });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const line = firstLine + (error.mark?.line ?? 0);
    throw new ImportError(`${name}:${line}`, `not valid YAML (${error.reason})`);
  }
}

/** People write `assignee: [@ana]` and `title: Fix: issue #4`, which YAML rejects or truncates. */
function quoteBareText(yaml: string): string {
  return yaml
    .replace(/^((?:assignee|reporter):.*|[ \t]*- @.*)$/gm, (line) =>
      /["']/.test(line) ? line : line.replace(/@[^,\]]*[^,\]\s]/g, (name) => JSON.stringify(name)),
    )
    .replace(
      /^title:[ \t]+([^\s"'>|].*)$(?!\n[ \t]+\S)/m,
      (_, title) => `title: ${JSON.stringify(title)}`,
    );
}
