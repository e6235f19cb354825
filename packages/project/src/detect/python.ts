import path from "node:path";
import { parse } from "smol-toml";
import { globSync } from "tinyglobby";
import type { Table } from "../file-edit/config-format.js";
import { asStrings, asTable, isFile, readManifest, readText } from "../files.js";
import { quoteWord } from "../shell.js";
import type { Guess } from "./guess.js";

export function detectPython(folder: string): Guess | undefined {
  const pyproject = readManifest(path.join(folder, "pyproject.toml"), parse);
  if (isFile(folder, "uv.lock")) return detectUv(folder, pyproject);
  if (isFile(folder, "poetry.lock") || asTable(pyproject.tool).poetry)
    return detectPoetry(folder, pyproject);
  return detectPip(folder, pyproject);
}

function detectUv(folder: string, pyproject: Table): Guess {
  const { workspace, "default-groups": defaults = ["dev"] } = asTable(asTable(pyproject.tool).uv);
  const { groups, extras } = findPytest(pyproject);
  const isInstalled =
    defaults === "all" || groups.some((name) => asStrings(defaults).includes(name));
  const options = [
    ...(workspace ? ["--all-packages"] : []),
    ...(isInstalled ? [] : choosePytestOption(groups, "--group", extras, "--extra")),
  ];
  const hasPytest = locksPytest(readText(folder, "uv.lock"));
  const addsPytest = !hasPytest && needsPytest(folder);
  const test = findTestCommand(folder, hasPytest || addsPytest);
  return {
    tool: "uv",
    lockfile: "uv.lock",
    prepare: [["uv sync --locked", ...options].join(" ")],
    check: test && `uv run --no-sync ${addsPytest ? "--with pytest " : ""}${test}`,
  };
}

function detectPoetry(folder: string, pyproject: Table): Guess {
  const poetryGroups = asTable(asTable(asTable(pyproject.tool).poetry).group);
  const { groups, extras } = findPytest(pyproject);
  for (const [name, group] of Object.entries(poetryGroups))
    if (asTable(asTable(group).dependencies).pytest) groups.push(name);
  const isInstalled = groups.some((name) => !asTable(poetryGroups[name]).optional);
  const options = isInstalled ? [] : choosePytestOption(groups, "--with", extras, "--extras");
  const lock = readText(folder, "poetry.lock");
  const test = findTestCommand(folder, locksPytest(lock) || groups.length + extras.length > 0);
  return {
    tool: "poetry",
    lockfile: lock ? "poetry.lock" : undefined,
    prepare: [["poetry install", ...options].join(" ")],
    check: test && `poetry run ${test}`,
  };
}

const requirementFiles = [
  "requirements.txt",
  "requirements{-,_,/}{dev,test,tests}.txt",
  "{dev,test}{-,_}requirements.txt",
];

function detectPip(folder: string, pyproject: Table): Guess | undefined {
  const files = globSync(requirementFiles, { cwd: folder }).sort();
  const isPackage =
    Boolean(pyproject.project ?? pyproject["build-system"]) || isFile(folder, "setup.py");
  if (files.length === 0 && !isPackage) return undefined;

  const allFiles = addIncludedRequirements(folder, files);
  const requirements = allFiles.map((name) => readText(folder, name)).join("\n");
  const { groups, extras, isRequired } = findPytest(pyproject);
  const declaresPytest = isRequired || extras.length > 0 || requirements.split("\n").some(isPytest);
  const addsPytest =
    !declaresPytest &&
    (groups.length > 0 || isSetUpForPytest(folder, pyproject) || needsPytest(folder));
  const group = asStrings(asTable(pyproject["dependency-groups"])[groups[0] ?? ""]);
  const words = [
    ...files.flatMap((name) => ["-r", name]),
    ...(isPackage ? ["-e", extras[0] ? `.[${extras[0]}]` : "."] : []),
    ...(addsPytest ? (group.length > 0 ? group : ["pytest"]) : []),
  ];
  const run = `python3 -m venv .venv && .venv/bin/pip install ${words.map(quoteWord).join(" ")}`;
  const inputs = ["**/*requirements*.{txt,in}", "requirements", "constraints*.txt"];
  inputs.push(...allFiles.filter((name) => !files.includes(name)));
  if (isPackage) inputs.push("pyproject.toml", "setup.py", "setup.cfg");
  // A requirement that is a path is built from files that `inputs` cannot list.
  const hasLocalRequirement = /^\s*(?:-e\s|--editable|\.|\/)|file:/m.test(requirements);
  const test = findTestCommand(folder, declaresPytest || addsPytest);
  return {
    tool: "python3",
    prepare: hasLocalRequirement
      ? [run]
      : [
          { run, inputs, outputs: [".venv"] },
          // An editable install lists the packages and builds the extensions that exist at the time.
          ...(isPackage ? [".venv/bin/pip install --no-deps -e ."] : []),
        ],
    check: test && `.venv/bin/${test}`,
  };
}

/** The files, and those that they name with `-r` or `-c`. */
function addIncludedRequirements(folder: string, files: string[]): string[] {
  const found = new Set(files);
  for (const file of found) {
    const options = /^\s*(?:-[rc]|--requirement|--constraint)[ =]*(\S+)/gm;
    for (const [, name = ""] of readText(folder, file).matchAll(options)) {
      const included = path.join(path.dirname(file), name);
      if (isFile(folder, included)) found.add(included);
    }
  }
  return [...found];
}

/** Where `pyproject.toml` asks for pytest. Lists that are named for tests come first. */
function findPytest(pyproject: Table): { groups: string[]; extras: string[]; isRequired: boolean } {
  const hasPytest = (list: unknown): boolean => asStrings(list).some(isPytest);
  const findIn = (table: unknown): string[] =>
    Object.keys(asTable(table))
      .filter((name) => hasPytest(asTable(table)[name]))
      .sort((a, b) => Number(b.startsWith("test")) - Number(a.startsWith("test")));
  const project = asTable(pyproject.project);
  return {
    groups: findIn(pyproject["dependency-groups"]),
    extras: findIn(project["optional-dependencies"]),
    isRequired: hasPytest(project.dependencies),
  };
}

function choosePytestOption(
  [group]: string[],
  groupFlag: string,
  [extra]: string[],
  extraFlag: string,
): string[] {
  if (group) return [`${groupFlag}=${quoteWord(group)}`];
  return extra ? [`${extraFlag}=${quoteWord(extra)}`] : [];
}

/** A plugin, such as `pytest-cov`, brings pytest with it. */
function isPytest(requirement: string): boolean {
  return /^\s*pytest\b/i.test(requirement);
}

function locksPytest(lockfile: string): boolean {
  return /^name = "pytest"/m.test(lockfile);
}

function isSetUpForPytest(folder: string, pyproject: Table): boolean {
  const files = ["pytest.ini", "conftest.py", "tests/conftest.py"];
  return Boolean(asTable(pyproject.tool).pytest) || files.some((name) => isFile(folder, name));
}

function findTestCommand(folder: string, hasPytest: boolean): string | undefined {
  if (hasPytest) return "python -m pytest";
  if (isFile(folder, "manage.py")) return "python manage.py test";
  const start = findUnittestStart(folder, listTestFiles(folder));
  if (start === undefined) return undefined;
  return start === "." ? "python -m unittest" : `python -m unittest discover -s ${start}`;
}

/** unittest passes over the tests that it cannot find, and before Python 3.12 succeeds with none. */
function needsPytest(folder: string): boolean {
  if (isFile(folder, "manage.py")) return false;
  const files = listTestFiles(folder);
  return files.length > 0 && findUnittestStart(folder, files) === undefined;
}

function listTestFiles(folder: string): string[] {
  const patterns = ["test*.py", "**/{test_*,*_test}.py", "**/{test,tests}/**/test*.py"];
  const ignore = ["**/node_modules/**", "**/site-packages/**"];
  return globSync(patterns, { cwd: folder, ignore }).filter((name) =>
    /^\s*(?:async +)?def +test/m.test(readText(folder, name)),
  );
}

/** The folder from which unittest finds every test in these files, if there is one. */
function findUnittestStart(folder: string, files: string[]): string | undefined {
  // pytest also collects functions, and classes that have no base.
  const pytestStyle =
    /^(?:(?:async +)?def +test|class +Test\w*(?:\((?:object)?\))?:|import pytest)/m;
  const isForUnittest = (name: string): boolean =>
    path.basename(name).startsWith("test") && !pytestStyle.test(readText(folder, name));
  if (files.length === 0 || !files.every(isForUnittest)) return undefined;
  const isReached = (start: string, name: string): boolean => {
    const parent = path.dirname(name);
    if (parent === start) return true;
    return parent !== "." && isFile(folder, parent, "__init__.py") && isReached(start, parent);
  };
  return [".", "tests", "test"].find((start) => files.every((name) => isReached(start, name)));
}
