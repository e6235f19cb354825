import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
import {
  listNameOf,
  openTaskList,
  projectOf,
  resolveSettings,
  useListForProject,
} from "../src/index.js";

function scene() {
  const [root, dir] = [scratchFolder(), scratchFolder()];
  const at = (name) => path.join(root, name);
  const warnings: string[] = [];
  const use = async (name, call, options = {}) => {
    const onWarning = (text) => warnings.push(text);
    const list = await openTaskList({
      dir,
      cwd: at(name),
      env: {},
      oneShot: true,
      onWarning,
      ...options,
    });
    return call(list).finally(() => list.close());
  };
  return {
    at,
    dir,
    warnings,
    init(name, origin?) {
      execFileSync("git", ["init", "-q", at(name)]);
      if (origin) execFileSync("git", ["-C", at(name), "remote", "add", "origin", origin]);
    },
    add: (name, subject, options?) => use(name, (list) => list.create({ subject }), options),
    subjects: (name) =>
      use(name, async (list) => (await list.list()).tasks.map(({ subject }) => subject)),
  };
}

test("a list follows its repository, and a newcomer at the old path gets its own", async () => {
  const { at, init, add, subjects } = scene();
  init("app");
  await add("app", "Original");
  renameSync(at("app"), at("moved"));
  init("app");
  await add("app", "Unrelated");
  expect(await subjects("moved")).toEqual(["Original"]);
  expect(await subjects("app")).toEqual(["Unrelated"]);
});

test("a copy starts a list of its own, even if the original then moves", async () => {
  const { at, init, add, subjects } = scene();
  init("app");
  await add("app", "Original");
  cpSync(at("app"), at("copy"), { recursive: true });
  expect(await subjects("copy")).toEqual([]);
  renameSync(at("app"), at("moved"));
  expect(await subjects("copy")).toEqual([]);
  expect(await subjects("moved")).toEqual(["Original"]);
});

test("a fresh clone at the same path keeps the list only if its origin is the same", async () => {
  const { at, dir, init, add, subjects } = scene();
  init("app", "https://user:s3cret@example.com/a.git");
  await add("app", "Original");
  const record = path.join(dir, ".projects", `${listNameOf(projectOf(at("app")))}.json`);
  expect(readFileSync(record, "utf8")).not.toContain("s3cret");
  for (const [origin, expected] of [
    ["b", []],
    ["a", ["Original"]],
  ]) {
    rmSync(at("app"), { recursive: true });
    init("app", `https://example.com/${origin}.git`);
    expect(await subjects("app")).toEqual(expected);
  }
});

test("a list with no record is found by its path, and then follows a move", async () => {
  const { at, init, add, subjects } = scene();
  init("app");
  await add("app", "Old", { list: listNameOf(projectOf(at("app"))) });
  expect(await subjects("app")).toEqual(["Old"]);
  renameSync(at("app"), at("moved"));
  expect(await subjects("moved")).toEqual(["Old"]);
});

test("a workspace uses the list of the checkout that it came from", async () => {
  const { at, init, add, subjects } = scene();
  init("app");
  init("workspace");
  writeFileSync(at("workspace/.git/tasks-origin"), at("app"));
  await add("workspace", "Shared");
  renameSync(at("app"), at("moved"));
  expect(await subjects("moved")).toEqual(["Shared"]);
});

test.each([
  ["a plain folder is moved", ({ at }) => renameSync(at("top/app"), at("top/new")), "top/new"],
  ["a parent becomes a repository", ({ init }) => init("top"), "top"],
])("when %s, its list is named and can be adopted", async (_, change, folder) => {
  const context = scene();
  const { at, dir, add, subjects, warnings } = context;
  mkdirSync(at("top/app"), { recursive: true });
  await add("top/app", "Plan");
  const settings = resolveSettings({ dir, cwd: at("top/app"), env: {} });
  change(context);
  expect(await subjects(folder)).toEqual([]);
  await useListForProject(settings, { cwd: at(folder) });
  expect(await subjects(folder)).toEqual(["Plan"]);
  expect(warnings).toEqual([expect.stringContaining(settings.list)]);
});

test("git init in the folder itself keeps its list", async () => {
  const { at, init, add, subjects } = scene();
  mkdirSync(at("app"));
  await add("app", "Plan");
  init("app");
  expect(await subjects("app")).toEqual(["Plan"]);
});
