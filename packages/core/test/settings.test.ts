import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import path from "node:path";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
import { listNames, openTaskList, resolveSettings, useListForProject } from "../src/index.js";
import { scratchList } from "./support/programs.js";

test("the list is the first that is named, in a fixed order", () => {
  const options = {
    dir: "/data",
    list: "option",
    team: "teammate",
    leadsTeam: "led",
    sessionId: "session",
  };
  const env = {
    TASKS_LIST: "variable",
    CLAUDE_CODE_TASK_LIST_ID: "claude",
    CLAUDE_CODE_TEAM_NAME: "team",
  };
  const chosen = [
    "list",
    "TASKS_LIST",
    "CLAUDE_CODE_TASK_LIST_ID",
    "team",
    "CLAUDE_CODE_TEAM_NAME",
    "leadsTeam",
    "sessionId",
  ].map((key) => {
    const { list } = resolveSettings({ ...options, env });
    delete options[key];
    delete env[key];
    return list;
  });
  expect(chosen).toEqual(["option", "variable", "claude", "teammate", "team", "led", "session"]);
  expect(resolveSettings({ env: { CLAUDE_CODE_SESSION_ID: "x" } }).source).toBe("project");
});

test("a repository's subfolders, worktrees and links share a list; a namesake does not", () => {
  const root = scratchFolder();
  const [repository, namesake] = [path.join(root, "my app"), path.join(root, "elsewhere/my app")];
  for (const folder of [path.join(repository, "src/deep"), namesake])
    mkdirSync(folder, { recursive: true });
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
      cwd: repository,
      stdio: "pipe",
    });
  git("init");
  git("commit", "--allow-empty", "-m", "first");
  git("worktree", "add", "../tree");
  symlinkSync(repository, path.join(root, "link"));
  const listIn = (folder) => resolveSettings({ cwd: path.resolve(root, folder) }).list;
  expect(listIn(repository)).toMatch(/^my-app-[0-9a-z]{8}$/);
  expect(new Set([repository, "my app/src/deep", "tree", "link"].map(listIn)).size).toBe(1);
  expect(listIn(namesake)).not.toBe(listIn(repository));
});

test.each(["../x", "a/b", "a\\b", "..", ".hidden", "", " ", "nul\0", "x".repeat(300)])(
  "the list name %j is refused",
  (list) => {
    expect(() => resolveSettings({ list })).toThrow(
      expect.objectContaining({ code: "invalid_input" }),
    );
  },
);

test("names in other scripts get folders of their own", async () => {
  const dir = scratchFolder();
  for (const list of ["设计", "测试"])
    await (await scratchList({ dir, list })).list.create({ subject: list });
  expect(listNames(dir).sort()).toEqual(["测试", "设计"]);
});

test("the data folder is the option, the variable or ~/.tasks", () => {
  expect(resolveSettings({ dir: "/a", env: { TASKS_DIR: "/b" } }).dir).toBe("/a");
  expect(resolveSettings({ env: { TASKS_DIR: "~/b", HOME: "/home/x" } }).dir).toBe("/home/x/b");
  expect(resolveSettings({ list: "l" }).folder).toBe(path.join(homedir(), ".tasks/l"));
});

test("the agent's name is the session's, else the user's for one call, else a new one", () => {
  const agentOf = (options) => resolveSettings({ env: {}, ...options }).agent;
  const env = { CLAUDE_CODE_SESSION_ID: "0b1c" };
  expect(agentOf({ env, oneShot: true })).toBe(agentOf({ env }));
  expect(agentOf({ env: { ...env, TASKS_AGENT: "bob" } })).toBe("bob");
  expect(agentOf({ oneShot: true })).toBe(userInfo().username);
  expect(agentOf()).not.toBe(agentOf());
});

test("a database URL is never silently passed over for files", async () => {
  const opening = openTaskList({ env: { TASKS_DATABASE_URL: "postgres://u:secret@localhost/db" } });
  await expect(opening).rejects.toThrow(/^(?!.*secret).*@tasks\/postgres/);
});

test("a project that uses a named list goes by that name", async () => {
  const { list, dir } = await scratchList();
  const cwd = scratchFolder();
  await list.create({ subject: "A" });
  await useListForProject(list.settings, { cwd });
  expect(resolveSettings({ dir, cwd }).list).toBe("demo");
  expect(listNames(dir)).toEqual(["demo"]);
});

test("the guard of a list shared with Claude Code cannot be changed by a slip of the id", async () => {
  const { list } = await scratchList({ shareWithClaudeCode: true, env: { HOME: scratchFolder() } });
  const { id } = await list.create({ subject: "A" });
  const slips = [
    () => list.complete(1),
    () => list.delete(1),
    () => list.update(id, { addBlockedBy: [1] }),
    () => list.create({ subject: "B", parent: 1 }),
  ];
  for (const slip of slips) await expect(slip()).rejects.toThrow("guard");
});
