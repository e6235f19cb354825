import { symlinkSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
import { describeInstall, getInstallKey, type Install, type PrepareStep } from "../src/index.js";
import { type Files, folderWith } from "./folder.js";

const lockfiles = {
  "package-lock.json": "",
  "pnpm-lock.yaml": "",
  "yarn.lock": "",
  "bun.lock": "",
  "poetry.lock": "",
};

function open(step: PrepareStep, files: Files = {}, variables = {}) {
  const root = folderWith({ "package.json": {}, ...lockfiles, ...files });
  const place = { root, cwd: root, env: { HOME: "/nonexistent", ...variables } };
  const install = describeInstall(step, place);
  return { root, install, getKey: () => getInstallKey(install as Install, place) };
}

test.for([
  ["npm ci", true],
  ["npm ci --no-audit --omit=dev", true],
  ["pnpm i --frozen-lockfile", true],
  ["yarn --frozen-lockfile", true],
  ["yarn install --immutable", true],
  ["bun install --frozen-lockfile", true],
  ["poetry install --no-interaction", true],
  ["npm install", false],
  ["pnpm install --no-frozen-lockfile", false],
  ["npm ci --prefix web", false],
  ["npm ci || true", false],
  ["npm ci && a || b", false],
  ["npm ci && a; b", false],
  ["npm ci\nnpm test", false],
  ["NODE_ENV=production npm ci", false],
  ["cd .. && npm ci", false],
  ["uv sync --locked", false],
] as const)("%j is cached: %s", ([command, isCached]) => {
  expect(open(command).install !== undefined).toBe(isCached);
});

test("what follows an install after && runs in each workspace, in the same folder", () => {
  const files = { "web/package.json": {}, "web/package-lock.json": "" };
  expect(open("cd web && npm ci && npm run build 2>&1", files).install).toMatchObject({
    run: "cd web && npm ci",
    after: ["cd web && npm run build 2>&1"],
  });
});

const monorepo = {
  "package.json": { workspaces: ["libs/*"], scripts: { preinstall: "a", prepare: "b", test: "c" } },
  "libs/a/package.json": { name: "a", dependencies: { b: "*" }, scripts: { postinstall: "d" } },
  "libs/b/package.json": { name: "b", scripts: { install: "e", postinstall: "f" } },
};

test("the project's own scripts are taken out of the install, and run after it in order", () => {
  const { install, root } = open("npm ci", monorepo);
  expect(install?.after).toEqual([
    "cd libs/b && npm run install",
    "cd libs/a && npm run postinstall",
    "npm run preinstall",
    "npm run prepare",
  ]);
  const getScripts = (name: string) =>
    JSON.parse(install?.replacements[path.join(root, name)] ?? "").scripts;
  expect(getScripts("package.json")).toEqual({ preinstall: "a", test: "c" });
  expect(getScripts("libs/b/package.json")).toEqual({});
});

test.for([
  ["npm ci --ignore-scripts", {}, {}],
  ["npm ci", { ".npmrc": "ignore-scripts = true\n" }, {}],
  ["npm ci", { ".npmrc": "ignore-scripts=false\n" }, { npm_config_ignore_scripts: "true" }],
  ["yarn --frozen-lockfile", { ".yarnrc": "ignore-scripts true\n" }, {}],
] as const)("`%s` with %j and %j runs none of the project's scripts", ([command, files, env]) => {
  expect(open(command, { ...monorepo, ...files }, env).install?.after).toEqual([]);
});

test.for<[string, Files]>([
  ["a dependency outside the repository", { "package.json": { dependencies: { a: "file:../a" } } }],
  ["a dependency on itself", { "package.json": { dependencies: { a: "file:." } } }],
  ["native code of its own", { "binding.gyp": "" }],
  [
    "a program that a script builds",
    { ...monorepo, "libs/c/package.json": { bin: "dist/c.js", scripts: { prepare: "tsc" } } },
  ],
])("a project with %s is installed in each workspace", ([, files]) => {
  expect(open("npm ci", files).install).toBeUndefined();
});

test("the key follows each of an install's inputs, and nothing else", async () => {
  const base = {
    ...monorepo,
    "package.json": { workspaces: ["libs/*"], dependencies: { v: "file:vendor/v", t: "./t.tgz" } },
    "vendor/v/index.js": "",
  };
  const getKey = (files: Files = {}, env = {}, command = "npm ci") =>
    open(command, { ...base, ...files }, env).getKey();
  const key = await getKey();
  expect(await getKey({ "libs/a/index.js": "new", "README.md": "new" }, { TASK_ID: "2" })).toBe(
    key,
  );

  const names = [
    "package-lock.json",
    "libs/a/package.json",
    ".npmrc",
    "patches/a.patch",
    "vendor/v/index.js",
    "t.tgz",
    ".nvmrc",
  ];
  const others = await Promise.all([
    ...names.map((name) => getKey({ [name]: "{}" })),
    getKey({}, { NODE_ENV: "production" }),
    getKey({}, { HOME: folderWith({ ".npmrc": "omit=dev" }) }),
    getKey({}, { PATH: folderWith({ node: "#!/bin/sh\necho v1" }) }),
    getKey({}, { PATH: folderWith({ npm: "#!/bin/sh" }, scratchFolder()) }),
    getKey({}, {}, "npm ci --omit=dev"),
  ]);
  expect(new Set([key, ...others]).size).toBe(others.length + 1);
});

test("a declared step's inputs may be files, folders and patterns", async () => {
  const step = { run: "fetch", inputs: ["a.lock", "lists", "**/*.font"], outputs: ["fonts"] };
  const getKey = (files: Files) => open(step, { "a.lock": "", ...files }).getKey();
  const keys = await Promise.all(
    ["other", "a.lock", "lists/deep/one", "x/y.font"].map((name) => getKey({ [name]: "text" })),
  );
  expect([new Set(keys).size, keys[0]]).toEqual([4, await getKey({})]);
});

test("the key follows the schema from which Prisma's install script builds its client", async () => {
  const getKey = (schema: string) =>
    open("npm ci", {
      "package.json": { dependencies: { "@prisma/client": "6" } },
      "prisma/schema.prisma": schema,
    }).getKey();
  expect(await getKey("model A")).not.toBe(await getKey("model B"));
});

test("the key follows an input folder through a link, but not in a loop or out of the checkout", async () => {
  const getKey = (text: string) => {
    const step = { run: "fetch", inputs: ["lists", "package.json"], outputs: ["fonts"] };
    const { root, getKey } = open(step, { "shared/one": text });
    symlinkSync("shared", path.join(root, "lists"));
    symlinkSync(".", path.join(root, "shared/loop"));
    symlinkSync("/", path.join(root, "shared/disk"));
    return getKey();
  };
  const [first, same, other] = await Promise.all(["a", "a", "b"].map(getKey));
  expect([same === first, other === first]).toEqual([true, false]);
});
