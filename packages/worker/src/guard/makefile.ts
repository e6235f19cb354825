import { guessVariable, maxValueLength, unknownText } from "./shell.js";

interface Rule {
  targets: string;
  prerequisites: string;
  recipe: string[];
}

/** The variables and rules of a makefile and its includes. Every branch of a conditional counts. */
export class Makefile {
  private readonly variables = new Map<string, string>();
  private readonly rules: Rule[] = [];

  /** Reads one file, and returns the names of those that it includes. */
  add(text: string): string[] {
    const includes: string[] = [];
    const joined = text.replace(/^\uFEFF/, "").replace(/\\\r?\n\s*/g, " ");
    const defines = /^define[ \t]+([\w.-]+).*\r?\n([\s\S]*?)^endef/gm;
    for (const [, name = "", body = ""] of joined.matchAll(defines)) this.variables.set(name, body);

    for (const line of joined.replace(defines, "").split(/\r?\n/)) {
      if (line.startsWith("\t")) {
        this.rules.at(-1)?.recipe.push(line);
        continue;
      }
      const code = (line.split("#")[0] ?? "").trim().replace(/^(?:export|override)\s+/, "");
      const include = /^[-s]?include\s(.*)/.exec(code);
      const variable = /^([\w.-]+)\s*(:{0,3}|[?+!])=(.*)/.exec(code);
      const rule = /^([^:=]+)::?([^;]*)(?:;(.*))?/.exec(code);
      if (include) {
        includes.push(...this.expandWords(include[1] ?? ""));
      } else if (variable) {
        const [, name = "", operator, value = ""] = variable;
        const earlier = operator === "+" ? (this.variables.get(name) ?? "") : "";
        this.variables.set(name, `${earlier} ${value.trim()}`.trim());
      } else if (rule) {
        const [, targets = "", prerequisites = "", recipe = ""] = rule;
        this.rules.push({ targets, prerequisites, recipe: [recipe] });
      }
    }
    return includes;
  }

  /** The recipes that `make GOALS` may run, as one shell script, and their targets that are not phony. */
  plan(goals: readonly string[]): { script: string; targets: string[] } {
    const rules = this.rules.map((rule) => ({ ...rule, names: this.expandWords(rule.targets) }));
    const first = rules.flatMap(({ names }) => names).find((name) => !/^\.[^/]|%/.test(name));
    const defaults = this.expandWords(this.variables.get(".DEFAULT_GOAL") ?? first ?? "");
    const targets = new Set(goals.length > 0 ? goals : defaults);
    const lines: string[] = [];
    const made = new Set<string>();
    const usedPatterns = new Set<Rule>();
    for (const target of targets) {
      for (const rule of rules) {
        const stem = rule.names
          .map((name) => matchTarget(name, target))
          .find((s) => s !== undefined);
        if (stem === undefined) continue;
        const inputs = this.expandWords(rule.prerequisites).map((name) => name.replace("%", stem));
        // A pattern rule can match its own prerequisite, so it adds targets only once.
        if (!usedPatterns.has(rule)) for (const input of inputs) targets.add(input);
        if (stem) usedPatterns.add(rule);
        if (rule.recipe.some((line) => line.trim()) && rule.names[0] !== "%") made.add(target);
        const automatic = { "@": target, "<": inputs[0] ?? "", "^": inputs.join(" "), "*": stem };
        for (const line of rule.recipe) lines.push(this.expand(line, automatic));
      }
    }
    for (const { prerequisites } of rules.filter(({ names }) => names.includes(".PHONY")))
      for (const name of this.expandWords(prerequisites)) made.delete(name);
    const script = lines
      .join("\n")
      .replace(/^[ \t@+-]+/gm, "")
      .replaceAll("\x01", "$");
    return { script, targets: [...made] };
  }

  private expandWords(text: string): string[] {
    return this.expand(text).split(/\s+/).filter(Boolean);
  }

  /** Expands the innermost references, a fixed number of times. `$$` becomes `\x01`. */
  private expand(text: string, automatic: Record<string, string> = {}): string {
    const reference = /\$(?:(\$)|\(([^()$]*)\)|\{([^{}$]*)\}|([^({]))/g;
    let expanded = text;
    for (let depth = 0; depth < 10 && expanded.includes("$"); depth++) {
      expanded = expanded.slice(0, maxValueLength).replace(reference, (_, dollar, a, b, c) => {
        if (dollar) return "\x01";
        const name: string = a ?? b ?? c;
        if (name.startsWith("wildcard ")) return name.slice("wildcard ".length);
        const variable = /^call ([^,]*)/.exec(name)?.[1] ?? name;
        const value = this.variables.get(variable) ?? (c ? automatic[c] : undefined);
        return value?.slice(0, maxValueLength) ?? guessVariable(name);
      });
    }
    return expanded.slice(0, maxValueLength).replaceAll("$", unknownText);
  }
}

/** What `%` stands for if the rule's target matches, which is nothing for a plain name. */
function matchTarget(name: string, target: string): string | undefined {
  const [start = "", end] = name.split("%");
  if (end === undefined) return name === target ? "" : undefined;
  const matches = target.length >= name.length && target.startsWith(start) && target.endsWith(end);
  return matches ? target.slice(start.length, target.length - end.length) : undefined;
}
