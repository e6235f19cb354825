import { printable } from "@tasks/core";
import { commandText } from "@tasks/runtime";

/**
 * The command line that was typed, with more options, and without a database's password or the flags
 * that are meant once. A repeated `--trust` would accept a config that has changed since.
 */
export function repeatCommand(argv: string[], options: string[] = []): string {
  const kept: string[] = [];
  const rest = [...argv];
  for (let word = rest.shift(); word !== undefined && word !== "--"; word = rest.shift()) {
    const flag = word.match(/^--(?:unhold|database-url)(?==|$)/)?.[0];
    if (flag === word) rest.shift();
    if (flag === "--database-url") kept.push(flag, "URL");
    if (flag === undefined && word !== "--trust" && word !== "--save") kept.push(word);
  }
  const afterDashes = rest.length > 0 ? ["--", ...rest] : [];
  return printable(commandText(["tasks", ...kept, ...options, ...afterDashes]));
}
