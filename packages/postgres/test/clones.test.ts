import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { type OpenOptions, openTaskList, resolveSettings } from "@tasks/core";
import { missingPostgres, PostgresServer } from "@tasks/test-support/postgres";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { scratchFolder } from "@tasks/test-support/scratch";
import { afterAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { storeFor } from "../src/index.js";

let server: PostgresServer;
let databaseUrl: string;
beforeEach(async (context) => {
  skipIfMissing(context, missingPostgres());
  server ??= await PostgresServer.create();
  databaseUrl = server.url(server.createDatabase());
});
afterAll(() => server?.remove());

/** A repository with a path and a home of its own. */
function createClone(origin: string) {
  const [cwd, HOME] = [scratchFolder(), scratchFolder()];
  const git = (...args: string[]) => execFileSync("git", args, { cwd, stdio: "pipe" });
  git("init");
  git("remote", "add", "origin", origin);
  const warnings: string[] = [];
  const onWarning = (message: string) => void warnings.push(message);
  async function open(options: OpenOptions = {}) {
    const list = await openTaskList({
      cwd,
      env: { HOME },
      databaseUrl,
      store: storeFor,
      onWarning,
      ...options,
    });
    onTestFinished(() => list.close());
    return list;
  }
  return {
    ...{ git, open, warnings },
    inFiles: resolveSettings({ cwd, env: { HOME } }),
    getName: () => resolveSettings({ cwd, env: { HOME }, databaseUrl }).list,
    listSubjects: async () => (await (await open()).list()).tasks.map(({ subject }) => subject),
  };
}

test("clones share a list by their origin, however its URL is written", async () => {
  const first = createClone("https://token@example.com/acme/app.git");
  await (await first.open()).create({ subject: "Shared" });
  for (const url of ["git@example.com:Acme/app", "ssh://git@EXAMPLE.com:2222/acme/app.git/"])
    expect(await createClone(url).listSubjects()).toEqual(["Shared"]);
  for (const url of ["git@example.com:fork/app.git", "https://example.org/acme/app.git"])
    expect(await createClone(url).listSubjects()).toEqual([]);
  expect(createClone("file:///srv/app.git").getName()).toBe(createClone("/srv/app/.git").getName());

  first.git("remote", "set-url", "origin", "https://example.com/acme/renamed.git");
  expect(await first.listSubjects()).toEqual(["Shared"]);
});

test("a list that is named after the clone's path is still found, beside a shared one", async () => {
  const url = "git@example.com:acme/app.git";
  const old = createClone(url);
  await (await old.open({ list: old.inFiles.list })).create({ subject: "Earlier" });
  await (await createClone(url).open()).create({ subject: "Shared" });

  expect(await old.listSubjects()).toEqual(["Earlier"]);
  expect(await old.listSubjects()).toEqual(["Earlier"]);
  expect(old.getName()).toBe(old.inFiles.list);
  expect(old.warnings).toEqual([expect.stringContaining("TASKS_LIST")]);
});

test("a project that moves to a database keeps the folder with its runs and hooks", async () => {
  const { inFiles, open } = createClone("git@example.com:acme/app.git");
  mkdirSync(inFiles.runsFolder, { recursive: true });
  writeFileSync(path.join(inFiles.runsFolder, "run.json"), "{}");
  expect(readdirSync((await open()).settings.runsFolder)).toEqual(["run.json"]);
});
