import path from "node:path";
import { expect, test } from "vitest";
import { describeInstall, detectProject, findAgents, getStepCommand } from "../src/index.js";
import { type Files, folderWith } from "./folder.js";

const app = { scripts: { test: "vitest" }, devDependencies: { vitest: "1" } };
const locksPytest = '[[package]]\nname = "pytest"\n';
const testCase = "class TestA(unittest.TestCase):\n  def test_a(self): pass\n";
const testFunction = "def test_b(): pass\n";
const venv = "python3 -m venv .venv && .venv/bin/pip install";

const projects: [string, Files, string[], string | undefined][] = [
  ["npm", { "package.json": app, "package-lock.json": "" }, ["npm ci"], "npm test"],
  ["npm with no lockfile", { "package.json": app }, ["npm install --no-package-lock"], "npm test"],
  [
    "npm init",
    { "package.json": { scripts: { test: 'echo "Error: no test specified" && exit 1' } } },
    [],
    undefined,
  ],
  [
    "pnpm with a stray lockfile",
    { "package.json": app, "pnpm-lock.yaml": "", "package-lock.json": "" },
    ["pnpm install --frozen-lockfile"],
    "pnpm test",
  ],
  [
    "the manager that package.json names",
    {
      "package.json": { ...app, packageManager: "npm@11.0.0" },
      "yarn.lock": "",
      "package-lock.json": "",
    },
    ["npm ci"],
    "npm test",
  ],
  [
    "a pnpm monorepo",
    {
      "package.json": {},
      "pnpm-lock.yaml": "",
      "pnpm-workspace.yaml": "packages:\n  - libs/*\n",
      "libs/a/package.json": app,
    },
    ["pnpm install --frozen-lockfile"],
    "pnpm --recursive test",
  ],
  [
    "Yarn classic",
    { "package.json": app, "yarn.lock": "# yarn lockfile v1\n" },
    ["yarn install --frozen-lockfile"],
    "yarn test",
  ],
  [
    "Yarn berry",
    { "package.json": app, "yarn.lock": "__metadata:\n  version: 8\n" },
    ["yarn install --immutable"],
    "yarn test",
  ],
  ["Bun", { "package.json": {}, "bun.lock": "" }, ["bun install --frozen-lockfile"], "bun test"],
  [
    "uv",
    { "pyproject.toml": '[dependency-groups]\ndev = ["pytest>=8"]\n', "uv.lock": locksPytest },
    ["uv sync --locked"],
    "uv run --no-sync python -m pytest",
  ],
  [
    "uv with pytest in an extra",
    {
      "pyproject.toml": '[project.optional-dependencies]\nall = ["pytest"]\ntest = ["pytest"]\n',
      "uv.lock": locksPytest,
    },
    ["uv sync --locked --extra=test"],
    "uv run --no-sync python -m pytest",
  ],
  [
    "uv with unittest",
    { "uv.lock": "", "tests/test_a.py": testCase, "testing_notes.py": "" },
    ["uv sync --locked"],
    "uv run --no-sync python -m unittest discover -s tests",
  ],
  [
    "unittest in a package",
    {
      "uv.lock": "",
      "a/__init__.py": "",
      "a/tests/__init__.py": "",
      "a/tests/test_a.py": testCase,
    },
    ["uv sync --locked"],
    "uv run --no-sync python -m unittest",
  ],
  [
    "tests in a folder that unittest would pass over",
    { "uv.lock": "", "tests/test_a.py": testCase, "tests/unit/test_b.py": testCase },
    ["uv sync --locked"],
    "uv run --no-sync --with pytest python -m pytest",
  ],
  [
    "tests beside the code",
    { "uv.lock": "", "tests/test_a.py": testCase, "src/a/b_test.py": testFunction },
    ["uv sync --locked"],
    "uv run --no-sync --with pytest python -m pytest",
  ],
  [
    "test functions, which unittest would pass over",
    { "requirements.txt": "", "tests/test_a.py": testCase, "tests/test_b.py": testFunction },
    [`${venv} -r requirements.txt pytest`],
    ".venv/bin/python -m pytest",
  ],
  [
    "Poetry with test functions and no pytest",
    { "poetry.lock": "#", "tests/test_b.py": testFunction },
    ["poetry install"],
    undefined,
  ],
  [
    "Poetry",
    {
      "pyproject.toml":
        '[tool.poetry.group.test]\noptional = true\ndependencies = { pytest = "*" }\n',
      "poetry.lock": locksPytest,
    },
    ["poetry install --with=test"],
    "poetry run python -m pytest",
  ],
  [
    "pip",
    { "requirements.txt": "flask\n", "requirements-dev.txt": "pytest==8\n" },
    [`${venv} -r requirements-dev.txt -r requirements.txt`],
    ".venv/bin/python -m pytest",
  ],
  [
    "a pip package",
    { "pyproject.toml": '[project.optional-dependencies]\ntest = ["pytest"]\n' },
    [`${venv} -e '.[test]'`, ".venv/bin/pip install --no-deps -e ."],
    ".venv/bin/python -m pytest",
  ],
  [
    "Django",
    { "requirements.txt": "django\n", "manage.py": "" },
    [`${venv} -r requirements.txt`],
    ".venv/bin/python manage.py test",
  ],
  [
    "Cargo",
    { "Cargo.toml": "[workspace]\n", "Cargo.lock": "" },
    ["cargo fetch --locked"],
    "cargo test --workspace",
  ],
  [
    "Go, beside a Makefile",
    { "go.mod": "", "go.sum": "", Makefile: "test:\n" },
    ["go mod download"],
    "go test ./...",
  ],
  ["Make", { Makefile: "test := 1\n.PHONY: test\nall check: a.o\n\tcc\n" }, [], "make check"],
  [
    "two toolchains",
    { "package.json": app, "package-lock.json": "", "go.mod": "" },
    ["npm ci"],
    "npm test && go test ./...",
  ],
  [
    "a broken manifest",
    { "package.json": "<<<<<<<", "package-lock.json": "" },
    ["npm ci"],
    undefined,
  ],
  ["nothing known", { "README.md": "" }, [], undefined],
];

test.for(projects)("%s, also with a BOM and CRLF", ([, files, prepare, check]) => {
  const asSavedOnWindows = Object.entries(files).map(([name, content]) => {
    const text = typeof content === "string" ? content : JSON.stringify(content, null, 2);
    return [name, `\ufeff${text.replaceAll("\n", "\r\n")}`];
  });
  for (const each of [files, Object.fromEntries(asSavedOnWindows)]) {
    const project = detectProject(folderWith(each));
    expect([project.prepare.map(getStepCommand), project.check]).toEqual([prepare, check]);
  }
});

test("the files that a requirements file includes are inputs of its install", () => {
  const files = { "requirements.txt": "-r deps/web.txt\n", "deps/web.txt": "-c pins.txt\n" };
  const getStep = (pins: string) =>
    detectProject(folderWith({ ...files, "deps/pins.txt": pins })).prepare[0];
  expect(getStep("-r ../requirements.txt")).toMatchObject({
    inputs: expect.arrayContaining(["deps/web.txt", "deps/pins.txt"]),
  });
  expect(getStep("./vendor/tool")).toBeTypeOf("string");
});

test("only a lockfile's install counts as frozen", () => {
  const detect = (files: Files) => detectProject(folderWith(files)).frozenInstalls;
  expect(detect({ "package.json": app, "requirements.txt": "" })).toEqual([]);
  expect(detect({ "package.json": app, "package-lock.json": "" })).toEqual([
    { lockfile: "package-lock.json", run: "npm ci" },
  ]);
});

test("a monorepo's package is installed from the top, and that install is cached", () => {
  const root = folderWith({
    "package.json": { workspaces: ["libs/*"] },
    "package-lock.json": "",
    "libs/a/package.json": app,
  });
  const cwd = path.join(root, "libs/a");
  expect(detectProject(cwd, root)).toMatchObject({
    prepare: ["cd ../.. && npm ci"],
    check: "npm test",
  });
  expect(describeInstall("cd ../.. && npm ci", { root, cwd, env: {} })?.outputs).toContain(
    path.join(root, "node_modules"),
  );
  expect(detectProject(cwd).frozenInstalls).toEqual([]);
});

test("agents are found on PATH", () => {
  const PATH = folderWith({ codex: "#!/bin/sh", gemini: "not a program" });
  expect([findAgents({ PATH }), findAgents({})]).toEqual([["codex"], []]);
});
