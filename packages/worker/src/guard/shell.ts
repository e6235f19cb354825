import { parse } from "shell-quote";

/** Stands for text that only a run of the script would tell, such as the output of a command. */
export const unknownText = "\0";

/** Keeps variables that refer to each other from growing without end. */
export const maxValueLength = 10_000;

const keywords = new Set([
  "if",
  "then",
  "elif",
  "else",
  "while",
  "until",
  "do",
  "{",
  "!",
  "export",
]);

/**
 * Lists the commands that a shell script may run, each as its words. Nothing is run: every branch
 * counts, and a variable has the last value that the script gave it.
 */
export function listCommands(script: string): string[][] {
  const variables = new Map<string, string>();
  const expand = (word: string): string[] =>
    word
      .replace(/\$\{(\w*)(?::?[-=]([^}]*)|[^}]*)\}/g, (_, name: string, fallback?: string) =>
        (variables.get(name) ?? fallback ?? guessVariable(name)).replaceAll(" ", "\n"),
      )
      .slice(0, maxValueLength)
      .split("\n");

  const commands: string[][] = [];
  for (const line of script.replace(/\\\r?\n/g, " ").split(/\r?\n/)) {
    for (const words of splitLine(line.slice(0, maxValueLength))) {
      while (keywords.has(words[0] ?? "") || /^\w+=/.test(words[0] ?? "")) {
        const [, name, value = ""] = /^(\w+)=(.*)/.exec(words.shift() ?? "") ?? [];
        if (name) variables.set(name, expand(value).join(" "));
      }
      const [first, name = "", , ...values] = words;
      if (first === "for") variables.set(name, values.flatMap(expand).join(" "));
      else if (first) commands.push(words.flatMap(expand).filter(Boolean));
    }
  }
  return commands;
}

/** A variable that names a program is named after it by convention, as in `$(MAKE)` or `$PYTHON`. */
export function guessVariable(name: string): string {
  if (name === "SHELL") return "sh";
  return /^(?:MAKE|PYTHON3?|NODE|NPM|BASH|GO)$/.test(name) ? name.toLowerCase() : unknownText;
}

function splitLine(line: string): string[][] {
  const substitution = /\$\(([^()]*)\)|`([^`]*)`/.exec(line);
  if (substitution && !/^\s*#/.test(line)) {
    const [whole, inner = substitution[2] ?? ""] = substitution;
    return [...splitLine(inner), ...splitLine(line.replace(whole, unknownText))];
  }
  const commands: string[][] = [[]];
  let redirection = "";
  for (const token of tokenize(line)) {
    const word = typeof token === "string" ? token : "pattern" in token ? token.pattern : undefined;
    if (word !== undefined) {
      // Input counts as an argument, for `sh < script`.
      if (redirection === "" || redirection === "<") commands.at(-1)?.push(word);
      redirection = "";
    } else if (typeof token !== "string" && "op" in token) {
      if (/[<>][^(]*$/.test(token.op)) redirection = token.op;
      else commands.push([]);
    }
  }
  return commands;
}

function tokenize(line: string): ReturnType<typeof parse> {
  try {
    // Variables are expanded later, since one may be set earlier in the same line.
    return parse(line, (name) => (name ? `\${${name}}` : "$"));
  } catch {
    // One line of a longer construct, such as a here-document, need not be valid on its own.
    return [];
  }
}
