import { homedir } from "node:os";
import { clip, printable, singleLine, type TaskList } from "@tasks/core";
import { redactSecrets } from "../guard/secrets.js";
import { toInertLine, toInertText } from "../landing/commit-messages.js";
import { getWorkspacesFolder } from "../landing/workplace.js";

/** What starts HTML, an image, a character reference or an issue's number in GitHub's Markdown. */
const activeMarkup = /<(?=[\w/!?])|!(?=\[)|&(?=#?\w+;)|#(?=\d)|GH-(?=\d)/gi;

/** Makes the text of tasks and agents fit to publish: with no secret or local path, bounded and inert. */
export class PublicText {
  /** Innermost first, each with what stands for it. */
  readonly #folders: [RegExp, string][];

  /** `root` is the top folder of the checkout. */
  constructor({ settings }: TaskList, root: string) {
    const match = (folder: string, rest = ""): RegExp =>
      new RegExp(
        `(?<![\\w.-])${folder.replace(/[^\w/]/g, "\\$&")}${rest}(?![\\w-])(/(?=[\\w.]))?`,
        "g",
      );
    this.#folders = [
      [match(getWorkspacesFolder(settings.runsFolder), "/[\\w-]+"), "."],
      [match(root), "."],
      [match(settings.dir), "~/.tasks"],
      ...(homedir().length > 1 ? [[match(homedir()), "~"] as [RegExp, string]] : []),
    ];
  }

  async toLine(text: string): Promise<string> {
    return toInertLine(await this.#clean(text));
  }

  /** In a code span GitHub reads no Markdown, HTML, mention or issue number. */
  async toCode(text: string, maxLength = 1000): Promise<string> {
    const line = toInertText(clip(singleLine(await this.#clean(text)), maxLength));
    const longestRun = Math.max(0, ...(line.match(/`+/g) ?? []).map(({ length }) => length));
    const fence = "`".repeat(longestRun + 1);
    return longestRun > 0 ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
  }

  /** A word joiner is invisible, also in code, where an escape would show. */
  async toMarkdown(text: string, maxLength: number): Promise<string> {
    const bounded = clip(printable(await this.#clean(text)).trim(), maxLength);
    return toInertText(bounded).replace(activeMarkup, "$&\u2060");
  }

  /** A quotation ends any code block that the text leaves open. */
  async toQuotation(text: string, maxLength: number, indent = ""): Promise<string> {
    return (await this.toMarkdown(text, maxLength)).replace(/^/gm, `${indent}> `);
  }

  async #clean(text: string): Promise<string> {
    let clean = await redactSecrets(text);
    for (const [folder, name] of this.#folders)
      clean = clean.replace(folder, (_, slash = "") => (slash && name === "." ? "" : name + slash));
    return clean;
  }
}
