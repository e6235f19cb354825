import path from "node:path";
import { getStats, isInside, readFolder, readText, resolvePath } from "../paths.js";
import { getAccess, type Rule, sortRules } from "../policy.js";

export interface Search {
  home: string;
  /** Already without credentials. */
  env: NodeJS.ProcessEnv;
  /** Command lines that the user chose. */
  commands: readonly string[];
  /** The real paths of the folders that are hidden unless something in them is opened. */
  concealed: readonly string[];
  /** The real paths of folders that must not be opened whole. */
  shared: readonly string[];
  /** The real paths of credentials. Only a program can be opened inside one. */
  credentials: readonly string[];
}

const folderVariable =
  /^(?!XDG_|TASKS?_|CDPATH|.*TE?MP)(?:.*PATH|.*HOME|.*ROOT|.*DIR|.*PREFIX|.*_ENV)$/i;
const fileVariable = /CERT|CA_?(?:BUNDLE|FILE|INFO)|USERCONFIG|_CONFIG_FILE$/i;
const installationMarkers = ["bin", "node_modules", "package.json", "pyproject.toml", ".git"];
const maxLauncherBytes = 8192;

/** The places in concealed folders that the user's `PATH`, variables and commands lead to. */
export function findToolchains(search: Search): string[] {
  const { home, env, concealed } = search;
  const isOpenable = (real: string): boolean =>
    !concealed.includes(real) && !search.shared.includes(real);
  const isCredential = (real: string): boolean =>
    search.credentials.some((each) => isInside(each, real));
  const found = new Set<string>();

  function open(location: string): void {
    const real = resolvePath(location)?.real;
    if (real && isOpenable(real) && !isCredential(real)) found.add(location);
  }

  function openProgram(location: string): void {
    const real = resolvePath(location)?.real;
    if (!real || found.has(location) || !isOpenable(real)) return;
    found.add(location);
    const folder = getStats(real)?.isDirectory() ? real : path.dirname(real);
    const installation = findInstallation(folder, search);
    if (installation) open(installation);
    for (const next of findPaths(readLauncher(real), home).filter(isProgram)) openProgram(next);
  }

  for (const folder of new Set(splitPaths(env.PATH))) {
    openProgram(folder);
    // The system's own programs do not lead into a home, and there are thousands of them.
    if (/^(?:\/usr)?\/s?bin$/.test(folder)) continue;
    for (const { name } of readFolder(folder)) openProgram(path.join(folder, name));
  }
  const commands = [...search.commands, env.NODE_OPTIONS].join(" ");
  for (const program of findPaths(commands, home).filter(isProgram)) openProgram(program);
  for (const [name, value] of Object.entries(env)) {
    for (const location of splitPaths(value)) {
      const isFolder = getStats(resolvePath(location)?.real ?? "")?.isDirectory();
      if ((isFolder ? folderVariable : fileVariable).test(name)) open(location);
    }
  }
  const certificates = readText(path.join(home, ".npmrc")).match(/^\s*cafile\s*=.*/gm) ?? [];
  for (const file of findPaths(certificates.join(" "), home)) open(file);

  return dropCovered([...found], search);
}

/** The files that these commands name, and those that the scripts among them name. */
export function findNamedFiles(commands: readonly string[], home: string): string[] {
  const named = findPaths(commands.join(" "), home);
  const readScript = (file: string): string => readLauncher(resolvePath(file)?.real ?? "");
  return [...named, ...named.flatMap((file) => findPaths(readScript(file), home))].filter((file) =>
    getStats(resolvePath(file)?.real ?? "")?.isFile(),
  );
}

/** Leaves out what can be reached anyway, or through a shorter path of the list. */
function dropCovered(locations: string[], { concealed, credentials }: Search): string[] {
  let rules = sortRules(
    [...concealed, ...credentials].map((path): Rule => ({ path, access: "hidden" })),
  );
  return locations
    .sort((a, b) => a.length - b.length)
    .filter((location) => {
      const { real = location, links = [] } = resolvePath(location) ?? {};
      const steps = [real, ...links.map((link) => link.path)];
      if (steps.every((step) => getAccess(rules, step) === "read")) return false;
      rules = sortRules([...rules, { path: real, access: "read" }]);
      return true;
    });
}

/**
 * A program needs its libraries and sibling versions. Those of `~/.pyenv/shims` are in `~/.pyenv`,
 * while `~/code/tool/bin` must open `~/code/tool` and not all of `~/code`.
 */
function findInstallation(folder: string, { home, concealed, shared }: Search): string | undefined {
  const [outer] = [...concealed, ...shared]
    .filter((each) => isInside(each, folder))
    .sort((a, b) => b.length - a.length);
  if (outer === undefined || outer === folder) return undefined;
  let current = outer;
  for (const name of path.relative(outer, folder).split("/")) {
    current = path.join(current, name);
    if (outer !== resolvePath(home)?.real || name.startsWith(".")) break;
    if (installationMarkers.some((marker) => getStats(path.join(current, marker)))) break;
  }
  return current;
}

function splitPaths(list = ""): string[] {
  return list.split(":").flatMap((each) => (path.isAbsolute(each) ? [path.resolve(each)] : []));
}

/** The words of a command or a script that are absolute paths, or start with the home folder. */
function findPaths(text: string, home: string): string[] {
  const words = text.match(/"[^"\n]*"|'[^'\n]*'|[^\s"'=;|&<>()]+/g) ?? [];
  return words
    .map((word) => word.replace(/^["']|["']$/g, ""))
    .map((word) =>
      word.replace(/^(?:~|\$HOME|\$\{HOME\}|#!)(?=\/)/, (start) => (start === "#!" ? "" : home)),
    )
    .filter((word) => path.isAbsolute(word) && !word.includes("\0"))
    .map((word) => path.resolve(word));
}

function isProgram(location: string): boolean {
  const stats = getStats(resolvePath(location)?.real ?? "");
  if (!stats?.isFile()) return false;
  return (stats.mode & 0o111) !== 0 || /\.(?:[cm]?[jt]s|py|rb|sh|jar)$/.test(location);
}

/** The text of a short script, which may only start a program that is installed elsewhere. */
function readLauncher(file: string): string {
  const stats = getStats(file);
  const text = stats?.isFile() && stats.size <= maxLauncherBytes ? readText(file) : "";
  return text.startsWith("#!") ? text : "";
}
