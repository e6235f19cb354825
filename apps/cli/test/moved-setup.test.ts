import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, renameSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { program } from "./program.js";

const readJson = (...parts: string[]) => JSON.parse(readFileSync(path.join(...parts), "utf8"));

async function setUpProject() {
  const { json, cwd, home } = program({ env: { TASKS_LIST: undefined } });
  const [before, after] = [path.join(cwd, "before"), path.join(cwd, "after")];
  execFileSync("git", ["init", "-q", before]);
  await json(["add", "Old task"], { cwd: before });
  await json(["setup", "claude-code"], { cwd: before });
  const startSession = () =>
    json(["prime", "--claude-code-hook"], {
      cwd: after,
      env: readJson(after, ".claude/settings.local.json").env,
      input: '{"hook_event_name": "SessionStart"}',
    });
  const readServer = (project: string) =>
    readJson(home, ".claude.json").projects[project]?.mcpServers?.tasks;
  return { before, after, startSession, readServer };
}

test("the first session in a moved project moves the server's entry", async () => {
  const { before, after, startSession, readServer } = await setUpProject();
  const entry = readServer(before);
  renameSync(before, after);
  const answer = await startSession();
  expect(answer.systemMessage).toContain("has moved");
  expect(answer.hookSpecificOutput.additionalContext).toContain("Old task");
  expect([readServer(before), readServer(after)]).toEqual([undefined, entry]);
  expect((await startSession()).systemMessage).toBeUndefined();
});

test("a session in a copy leaves the original's entry, and says whose list it uses", async () => {
  const { before, after, startSession, readServer } = await setUpProject();
  const entry = readServer(before);
  cpSync(before, after, { recursive: true });
  expect((await startSession()).systemMessage).toContain(`uses the task list of ${before}`);
  expect([readServer(before), readServer(after)]).toEqual([entry, undefined]);
});

test("a moved repository keeps its list, even if a copy of it is used first", async () => {
  const { json, cwd } = program({ env: { TASKS_LIST: undefined } });
  const [before, after, copy] = ["before", "after", "copy"].map((name) => path.join(cwd, name));
  execFileSync("git", ["init", "-q", before]);
  await json(["add", "Old task"], { cwd: before });
  cpSync(before, copy, { recursive: true });
  renameSync(before, after);
  await json(["list"], { cwd: copy });
  expect((await json(["list"], { cwd: after })).total).toBe(1);
  expect((await json(["list"], { cwd: copy })).total).toBe(0);
});
