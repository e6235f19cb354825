import path from "node:path";

/** Something that a command line runs. */
export type Target =
  /** `isLoaded` is for a file that takes effect just by being there, such as an optional include. */
  | { type: "file"; name: string; isShell?: boolean; isLoaded?: boolean; isImported?: boolean }
  | { type: "shell"; script: string }
  | { type: "package-script"; name: string }
  | { type: "make"; folder: string; files: string[]; goals: string[] };

const oneOf = (names: string): RegExp => new RegExp(`^(?:${names.trim().split(/\s+/).join("|")})$`);

const shells = oneOf("sh bash dash zsh ksh source \\.");
const interpreters = oneOf("node tsx ts-node zx bun deno python[\\d.]* pypy3? ruby perl php pwsh");
const scriptRunners = oneOf(`
  npm pnpm yarn bun turbo nx lerna run-s run-p npm-run-all concurrently
`);
const makes = oneOf("make gmake");
/** Programs that run the command in their arguments. */
const wrappers = oneOf(`
  env exec command time timeout nice xargs xvfb-run valgrind npx bunx pnpm yarn npm corepack
  cross-env dotenv c8 nyc uv uvx poetry pdm pipenv hatch coverage bundle
`);
/** Tools for which `-c` and `-p` name a file of settings. */
const configurable = oneOf("jest vitest playwright eslint tsc pytest golangci-lint");
const configOption = /^--(?:config(?:-file|-path)?|rcfile|project|require|import|loader)$/;
const taskFiles: ReadonlyMap<string, string> = new Map([
  ["just", "{justfile,Justfile,.justfile}"],
  ["task", "{T,t}askfile.{yml,yaml}"],
  ["rake", "Rakefile"],
]);

/** What one command runs, by the conventions of the program. A file that it only reads is left out. */
export function listTargets(words: readonly string[]): Target[] {
  const [first, ...rest] = words;
  if (first === undefined) return [];
  const program = path.posix.basename(first);
  const args = rest.flatMap((word) => /^(--[\w-]+)=(.*)/.exec(word)?.slice(1) ?? word);
  const operands = args.filter((word) => !word.startsWith("-"));
  const valuesOf = (option: RegExp): string[] =>
    args.filter((_, at) => option.test(args[at - 1] ?? ""));
  const loaded = (name: string): Target => ({ type: "file", name, isLoaded: true });

  const targets: Target[] = valuesOf(configOption).map(loaded);
  if (first.includes("/")) targets.push({ type: "file", name: first });
  if (configurable.test(program)) targets.push(...valuesOf(/^-[cp]$/).map(loaded));
  if (taskFiles.has(program)) targets.push(loaded(taskFiles.get(program) as string));
  if (interpreters.test(program)) targets.push(...listInterpreted(args));
  if (shells.test(program)) targets.push(...listShellTargets(program, args));
  if (program === "go" && operands[0] === "run" && operands[1]) {
    targets.push({ type: "file", name: operands[1].replace(/(?<!\.go)$/, "/*.go") });
  }
  if (program === "find") {
    const [names = "*"] = valuesOf(/^-name$/);
    const command = args.slice(args.indexOf("-exec") + 1 || args.length);
    targets.push(
      ...listTargets(command.map((word) => word.replace("{}", `${args[0]}/**/${names}`))),
    );
  }
  if (makes.test(program)) {
    const [folders, files] = [
      valuesOf(/^(?:-C|--directory)$/),
      valuesOf(/^(?:-f|--(?:make)?file)$/),
    ];
    const goals = operands.filter(
      (word) => !/=|^\d+$/.test(word) && ![...folders, ...files].includes(word),
    );
    targets.push({ type: "make", folder: path.posix.join(".", ...folders), files, goals });
  }
  if (scriptRunners.test(program)) {
    for (const word of operands) {
      if (word.includes(" ")) targets.push({ type: "shell", script: word });
      const name = word === "t" ? "test" : word.replace(/^(?:npm|pnpm|yarn):/, "");
      targets.push({ type: "package-script", name });
    }
  }
  if (wrappers.test(program)) targets.push(...listWrapped(rest));
  return targets;
}

function listWrapped(args: readonly string[]): Target[] {
  if (args[0] === "run" && args[1] === "-m") return listInterpreted(args.slice(1));
  const isKnown = (word: string): boolean =>
    [shells, interpreters, scriptRunners, makes, wrappers].some((names) => names.test(word));
  // An option's value looks like a program, so one that is known by name comes first.
  const known = args.findIndex((word) => word !== "." && isKnown(word));
  const at =
    known >= 0 ? known : args.findIndex((word) => !/^(?:-|\d|\w+=|(?:run|exec)$)/.test(word));
  if (at < 0) return [];
  return [{ type: "file", name: args[at] as string }, ...listTargets(args.slice(at))];
}

function listShellTargets(program: string, args: readonly string[]): Target[] {
  const at = args.findIndex(
    (word, index) => !/^[-+]/.test(word) && !/^[-+]\w*o$/.test(args[index - 1] ?? ""),
  );
  const [flags, name] = [
    args
      .slice(0, at)
      .filter((word) => /^-\w+$/.test(word))
      .join(""),
    args[at],
  ];
  // `-n` only checks the syntax.
  if (name === undefined || flags.includes("n")) return [];
  if (flags.includes("c")) return [{ type: "shell", script: name }];
  const isLoaded = program === "source" || program === ".";
  // The variable of a loop has become several words.
  const names = args.slice(at).filter((word, index) => index === 0 || /\.(?:ba)?sh$/.test(word));
  return names.map((each) => ({ type: "file", name: each, isShell: true, isLoaded }));
}

function listInterpreted(args: readonly string[]): Target[] {
  const targets: Target[] = [];
  for (let at = 0; at < args.length; at++) {
    const [word = "", value = ""] = [args[at], args[at + 1]];
    // The program is in the argument, or is only parsed.
    if (/^(?:-[cep]|--(?:eval|print|check))$/.test(word)) break;
    if (word === "--run") return [{ type: "package-script", name: value }];
    if (word === "-m") {
      // The current folder comes first on Python's path, so a file there replaces an installed tool.
      const name = `${value.replaceAll(".", "/")}{.py,/__main__.py}`;
      return [{ type: "file", name, isLoaded: true }, ...listTargets(args.slice(at + 1))];
    }
    if (word === "-r") targets.push({ type: "file", name: value, isLoaded: true });
    if (/^(?:-[rWX]|--(?:import|require|loader|env-file|conditions|test-\w+))$/.test(word)) at++;
    else if (!word.startsWith("-") && word !== "run") {
      targets.push({ type: "file", name: `${word}{,.js}` });
      if (!args.includes("--test")) break;
    }
  }
  return targets;
}
