import { assertWithinLimit } from "../import-limits.js";
import type { SourceTask } from "../source.js";
import { splitList, unescapeMarkdown } from "./annotations.js";
import type { Item } from "./document.js";

/** `T012`, `API-3`, `2.1`, or the 3 of `Task 3`, at the start of a subject. */
const leadingCode = /^[*_[]*(?:(?:task|step|phase|stage) |#)?([a-z]{0,8}-?\d+(?:\.\d+)*[a-z]?)\b/i;

/** Plans often number both, so `Task 1` must not be taken for a sibling `Step 1`. */
const leadingLabel = /^(?:task|step|phase|stage) #?\d+(?:\.\d+)*\b/;
const range = /^(\D{0,8})(\d{1,6}) ?(?:[-–]|\.\.|to|through) ?\1(\d{1,6})$/i;
const maxRangeLength = 1000;

/** An index of the names by which one item can refer to another. */
export class ItemNames {
  readonly #ids = new Map<string, string[]>();
  #referenceCount = 0;

  constructor(private readonly fileName: string) {}

  add(task: SourceTask, item: Item, explicitId: string | undefined): void {
    const names = {
      id: explicitId,
      subject: task.subject,
      code: leadingCode.exec(task.subject)?.[1],
      number: item.number,
      issue: /\(#(\d+)\)/.exec(task.subject)?.[1],
      label: leadingLabel.exec(normalizeText(task.subject))?.[0],
    };
    const scopes = listScopes(item);
    for (const [kind, name] of Object.entries(names)) {
      if (name === undefined) continue;
      const spelling = kind === "label" ? name : normalizeName(name);
      for (const scope of scopes) {
        const key = `${kind} ${scope} ${spelling}`;
        const ids = this.#ids.get(key) ?? [];
        this.#ids.set(key, ids);
        ids.push(task.id);
      }
    }
  }

  /** Resolves the names that `from` refers to. `problems` explains those that do not resolve. */
  resolve(references: string, from: Item): { ids: string[]; problems: string[] } {
    // A subject can hold commas and "and", so try the whole text before splitting it.
    const isKnown = (name: string): boolean => this.#find(name, from).length > 0;
    const whole = unescapeMarkdown(references);
    const names = (isKnown(whole) ? [whole] : splitList(references))
      .flatMap((name) => (isKnown(name) ? name : name.split(/(?:^| )(?:and|&) /)))
      .map((name) => (isKnown(name) ? name : name.replace(/ \([^()]*\)\.?$/, "")))
      .flatMap((name) => {
        const expanded = isKnown(name) ? [name] : (expandRange(name) ?? [name]);
        this.#referenceCount += expanded.length;
        assertWithinLimit(
          "dependencies",
          this.#referenceCount,
          () => `${this.fileName}:${from.line}`,
        );
        return expanded;
      })
      .filter((name) => isKnown(name) || !/^(none|nothing|n\/a|[-–—]|)$/.test(normalizeName(name)));

    const outcome = { ids: [] as string[], problems: [] as string[] };
    for (const name of names) {
      const ids = this.#find(name, from);
      if (ids.length === 1) outcome.ids.push(...ids);
      else outcome.problems.push(`"${name}" names ${ids.length || "no"} items`);
    }
    return outcome;
  }

  #find(name: string, from: Item): string[] {
    const [bare, scopes] = [normalizeName(name), listScopes(from)];
    for (const kind of ["id", "label", "number", "code", "issue", "subject"]) {
      const spelling = kind === "label" ? normalizeText(name) : bare;
      for (const scope of scopes) {
        const ids = this.#ids.get(`${kind} ${scope} ${spelling}`);
        if (ids) return ids;
      }
    }
    return [];
  }
}

/** Numbers restart in each list, so siblings are searched before the rest of the file. */
function listScopes({ parent, section }: Item): string[] {
  return [`${parent?.line ?? section.line}`, "anywhere"];
}

/** `T008-T010` is `T008`, `T009` and `T010`. */
function expandRange(name: string): string[] | undefined {
  const [, prefix, first = "", last] = range.exec(name.trim()) ?? [];
  const length = Number(last) - Number(first) + 1;
  if (!(length > 1 && length <= maxRangeLength)) return undefined;
  return Array.from(
    { length },
    (_, step) => prefix + `${Number(first) + step}`.padStart(first.length, "0"),
  );
}

function normalizeText(name: string): string {
  return name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[*_`"“”]/g, "")
    .replace(/\s+/g, " ")
    .trim();
}

function normalizeName(name: string): string {
  return normalizeText(name).replace(/^(?:(?:tasks?|steps?) #?|#)(?=\d)|\.$/g, "");
}
