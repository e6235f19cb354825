import { distance } from "fastest-levenshtein";
import { clip } from "./text.js";

/** User input for an error message, truncated. A database URL is hidden: it may hold a password. */
export function quoted(typed: string): string {
  const text = typed.replace(/(postgres(?:ql)?:\/\/).*/is, "$1…");
  return JSON.stringify(clip(text, 60));
}

/** For each name, what people who know other tools type in its place. */
export type Synonyms = Record<string, readonly string[]>;

/** ` Did you mean NAME?` for the nearest name or synonym, or nothing when none is near. */
export function suggestion(
  typed: string,
  names: Iterable<string>,
  synonyms: Synonyms = {},
): string {
  const bare = (name: string): string => name.slice(0, 40).toLowerCase().replace(/[-_ ]/g, "");
  const letters = (name: string): string => [...name].sort().join("");
  const word = bare(typed);
  const distanceTo = (name: string): number => {
    if (name === word) return 0;
    const isNear = letters(name) === letters(word) || (word.length > 2 && name.includes(word));
    return isNear ? 0.5 : distance(word, name);
  };
  const [nearest] = [
    ...Array.from(names, (name) => ({ name, spelling: name })),
    ...Object.entries(synonyms).flatMap(([name, words]) =>
      words.map((spelling) => ({ name, spelling })),
    ),
  ]
    .map(({ name, spelling }) => ({ name, steps: distanceTo(bare(spelling)) }))
    .filter(({ steps }) => steps <= Math.ceil(word.length / 3))
    .sort((a, b) => a.steps - b.steps);
  return nearest ? ` Did you mean ${nearest.name}?` : "";
}
