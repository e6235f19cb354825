import { splitList, unescapeMarkdown } from "./annotations.js";
import type { ChecklistItem } from "./checklist.js";
import type { SourceTask } from "./source.js";

/** `T012`, `API-3`, `2.1`, or the 3 of `Task 3`, at the start of a subject. */
const leadingCode = /^[*_[]*(?:(?:task|step) |#)?([a-z]{0,8}-?\d+(?:\.\d+)*[a-z]?)\b/i;

/** Plans often number both, so `Task 1` must not be taken for a sibling `Step 1`. */
const leadingLabel = /^(?:task|step) #?\d+(?:\.\d+)*\b/;
const range = /^(\D{0,8})(\d{1,6}) ?(?:[-–]|\.\.|to|through) ?\1(\d{1,6})$/i;
const longestRange = 1000;

/** The ways in which one item of a checklist can name another. */
export class ItemNames {
  readonly #ids = new Map<string, string[]>();

  add(task: SourceTask, item: ChecklistItem, explicitId: string | undefined): void {
    const names = {
      id: explicitId,
      subject: task.subject,
      code: leadingCode.exec(task.subject)?.[1],
      number: item.number,
      label: leadingLabel.exec(plain(task.subject))?.[0],
    };
    const scopes = scopesOf(item);
    for (const [kind, name] of Object.entries(names)) {
      if (name === undefined) continue;
      const spelling = kind === "label" ? name : spellingOf(name);
      for (const scope of scopes) {
        const key = `${kind} ${scope} ${spelling}`;
        const ids = this.#ids.get(key) ?? [];
        this.#ids.set(key, ids);
        ids.push(task.id);
      }
    }
  }

  /** The tasks that `from` means by a list of names, and why any name means none. */
  resolve(references: string, from: ChecklistItem): { ids: string[]; problems: string[] } {
    // A subject can hold commas and "and", so the longest reading that names an item wins.
    const isKnown = (name: string): boolean => this.#find(name, from).length > 0;
    const whole = unescapeMarkdown(references);
    const names = (isKnown(whole) ? [whole] : splitList(references))
      .flatMap((name) => (isKnown(name) ? name : name.split(/(?:^| )(?:and|&) /)))
      .flatMap((name) => (isKnown(name) ? name : (namesInRange(name) ?? name)))
      .filter((name) => isKnown(name) || !/^(none|nothing|n\/a|[-–—]|)$/.test(spellingOf(name)));

    const outcome = { ids: [] as string[], problems: [] as string[] };
    for (const name of names) {
      const ids = this.#find(name, from);
      if (ids.length === 1) outcome.ids.push(...ids);
      else outcome.problems.push(`"${name}" names ${ids.length || "no"} items`);
    }
    return outcome;
  }

  #find(name: string, from: ChecklistItem): string[] {
    const [bare, scopes] = [spellingOf(name), scopesOf(from)];
    for (const kind of ["id", "label", "number", "code", "subject"]) {
      const spelling = kind === "label" ? plain(name) : bare;
      for (const scope of scopes) {
        const ids = this.#ids.get(`${kind} ${scope} ${spelling}`);
        if (ids) return ids;
      }
    }
    return [];
  }
}

/** Numbers start again in each list, so a name means a sibling before it means any other item. */
function scopesOf(item: ChecklistItem): string[] {
  return [`${item.parent?.line ?? JSON.stringify(item.headings)}`, "anywhere"];
}

/** `T008-T010` is `T008`, `T009` and `T010`. */
function namesInRange(name: string): string[] | undefined {
  const [, prefix, first = "", last] = range.exec(name.trim()) ?? [];
  const length = Number(last) - Number(first) + 1;
  if (!(length > 1 && length <= longestRange)) return undefined;
  return Array.from(
    { length },
    (_, step) => prefix + `${Number(first) + step}`.padStart(first.length, "0"),
  );
}

function plain(name: string): string {
  return name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[*_`"“”]/g, "")
    .replace(/\s+/g, " ")
    .trim();
}

function spellingOf(name: string): string {
  return plain(name).replace(/^(?:(?:tasks?|steps?) #?|#)(?=\d)|\.$/g, "");
}
