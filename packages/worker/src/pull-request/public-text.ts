import { clip, printable, singleLine, type TaskList } from "@tasks/core";
import { toInertLine, toInertText } from "../landing/commit-messages.js";
import { createRedactor, type Redactor } from "../landing/redactor.js";

/** What starts HTML, an image, a character reference or an issue's number in GitHub's Markdown. */
const activeMarkup = /<(?=[\w/!?])|!(?=\[)|&(?=#?\w+;)|#(?=\d)|GH-(?=\d)/gi;

/** Makes the text of tasks and agents fit to publish: with no secret or local path, bounded and inert. */
export class PublicText {
  readonly #redact: Redactor;

  /** `root` is the top folder of the checkout. */
  constructor(list: TaskList, root: string) {
    this.#redact = createRedactor(list, root);
  }

  async toLine(text: string): Promise<string> {
    return toInertLine(await this.#redact(text));
  }

  /** In a code span GitHub reads no Markdown, HTML, mention or issue number. */
  async toCode(text: string, maxLength = 1000): Promise<string> {
    const line = toInertText(clip(singleLine(await this.#redact(text)), maxLength));
    const longestRun = Math.max(0, ...(line.match(/`+/g) ?? []).map(({ length }) => length));
    const fence = "`".repeat(longestRun + 1);
    return longestRun > 0 ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
  }

  /** A word joiner is invisible, also in code, where an escape would show. */
  async toMarkdown(text: string, maxLength: number): Promise<string> {
    const bounded = clip(printable(await this.#redact(text)).trim(), maxLength);
    return toInertText(bounded).replace(activeMarkup, "$&\u2060");
  }

  /** A quotation ends any code block that the text leaves open. */
  async toQuotation(text: string, maxLength: number, indent = ""): Promise<string> {
    return (await this.toMarkdown(text, maxLength)).replace(/^/gm, `${indent}> `);
  }
}
