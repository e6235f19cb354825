import path from "node:path";
import { isDeepStrictEqual } from "node:util";

/**
 * Returns the manifest `after` with the scripts and test settings of `before`, which is undefined
 * for a new file. If those are the same it returns `after` itself. It throws on invalid syntax.
 */
export type RestoreSettings = (before: string | undefined, after: string) => Promise<string>;

type Table = Record<string, unknown>;

const toKeys = (list: string): string[][] =>
  list
    .trim()
    .split(/\s+/)
    .map((key) => key.split("."));

/** `*` stands for any key. `+` marks a list of packages, which may grow but not shrink. */
const manifests: ReadonlyMap<string, RestoreSettings> = new Map([
  [
    "package.json",
    restoreJson(`
      scripts config wireit nx jest mocha ava tap c8 nyc tsd xo standard eslintConfig eslintIgnore
      prettier stylelint +workspaces workspaces.+packages
    `),
  ],
  ["lerna.json", restoreJson("+packages")],
  [
    "pnpm-workspace.yaml",
    restoreYaml("+packages bail enablePrePostScripts includeWorkspaceRoot nodeOptions scriptShell"),
  ],
  ["composer.json", restoreJson("scripts")],
  [
    "pyproject.toml",
    restoreToml(`
      tool.pytest tool.coverage tool.tox tool.nox tool.mypy tool.pyright tool.basedpyright tool.ty
      tool.ruff tool.pylint tool.flake8 tool.black tool.isort tool.poe tool.taskipy tool.pdm.scripts
      tool.pixi.tasks tool.hatch.envs.*.scripts project.entry-points.pytest11
    `),
  ],
  [
    "Cargo.toml",
    restoreToml(`
      test lints workspace.+members workspace.exclude workspace.lints workspace.default-members
      profile.test package.autotests lib.test lib.doctest lib.harness
    `),
  ],
  [
    "setup.cfg",
    restoreIni(
      /^\[(?:tool:pytest|aliases|flake8|pycodestyle|isort|mypy|pylint|coverage:|tox:|testenv)/,
    ),
  ],
]);

/** Undefined unless the file is a manifest: one that holds dependencies as well as test settings. */
export function getManifestRestorer(file: string): RestoreSettings | undefined {
  return manifests.get(path.posix.basename(file));
}

function restoreJson(keys: string): RestoreSettings {
  const parse = (text: string): Table => JSON.parse(text.replace(/^\uFEFF/, ""));
  return async (before, after) => {
    const table = parse(after);
    if (!restoreKeys(parse(before ?? "{}"), table, keys)) return after;
    // The check may include a formatter, so the layout is kept.
    const text = JSON.stringify(table, null, /^[ \t]+/m.exec(after)?.[0]);
    const ending = after.slice(after.trimEnd().length);
    return (after.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text) + ending;
  };
}

function restoreToml(keys: string): RestoreSettings {
  return async (before, after) => {
    const { parse, patch } = await import("@decimalturn/toml-patch");
    const table = parse(after);
    if (!restoreKeys(parse(before ?? ""), table, keys)) return after;
    // Python and Cargo read TOML 1.0, whose inline tables have one line and no last comma.
    return patch(after, table, { trailingComma: false, multilineTable: false });
  };
}

function restoreYaml(keys: string): RestoreSettings {
  return async (before = "", after) => {
    const { dump, loadAll } = await import("js-yaml");
    // Unlike `load`, this takes a file that has only comments.
    const parse = (text: string): Table => Object(loadAll(text)[0]);
    const table = parse(after);
    return restoreKeys(parse(before), table, keys) ? dump(table) : after;
  };
}

function restoreIni(header: RegExp): RestoreSettings {
  const pick = (text: string, isSetting: boolean): string[] =>
    text
      .replace(/^\uFEFF/, "")
      .split(/^(?=\[)/m)
      .filter((section) => header.test(section) === isSetting)
      .map((section) => section.trim());
  return async (before = "", after) => {
    if (isDeepStrictEqual(pick(before, true), pick(after, true))) return after;
    return `${[...pick(after, false), ...pick(before, true)].join("\n\n")}\n`;
  };
}

/** Changes `to`, and returns whether it had to. */
function restoreKeys(from: Table, to: Table, keys: string): boolean {
  return toKeys(keys)
    .map((key) => restoreKey(from, to, key))
    .includes(true);
}

function restoreKey(from: Table, to: Table, [name = "", ...rest]: string[]): boolean {
  if (name.startsWith("+")) return restoreMembers(from, to, name.slice(1));
  const names = name === "*" ? Object.keys({ ...from, ...to }) : [name];
  let isChanged = false;
  for (const key of names.filter((each) => !isDeepStrictEqual(from[each], to[each]))) {
    const value = rest.length > 0 ? Object(to[key]) : from[key];
    if (rest.length > 0 && !restoreKey(Object(from[key]), value, rest)) continue;
    if (value === undefined) delete to[key];
    else to[key] = value;
    isChanged = true;
  }
  return isChanged;
}

function restoreMembers(from: Table, to: Table, key: string): boolean {
  const [before, after] = [from[key], to[key]];
  if (!Array.isArray(before)) return false;
  const members = Array.isArray(after) ? after : [];
  const isExclusion = (each: unknown): boolean => String(each).startsWith("!");
  const added = members.filter((each) => !before.includes(each));
  const isDropped = (each: unknown): boolean => !isExclusion(each) && !members.includes(each);
  if (!added.some(isExclusion) && !before.some(isDropped)) return false;
  to[key] = [...before, ...added.filter((each) => !isExclusion(each))];
  return true;
}
