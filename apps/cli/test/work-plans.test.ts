import { writeFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { missingPostgres, PostgresServer } from "@tasks/test-support/postgres";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { missingForSandbox } from "@tasks/test-support/sandbox";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, onTestFinished, test } from "vitest";
import { planned } from "./work-setting.js";

const agent = `node ${fileURLToPath(new URL("fixtures/working-agent.mjs", import.meta.url))}`;

/** A task keeps its prompt in a file. The final review finds a gap until the docs are written. */
const script = {
  WORK: 'printf %s "$PROMPT" > f$TASK_ID; echo "Wrote f$TASK_ID"',
  READ_ONLY_WORK: `if grep -q "<subject>Write the docs" f*; then echo "Title: Add a dark theme"
    else printf '%s\\n' '\`\`\`json' '[{ "subject": "Write the docs" }]' '\`\`\`'; fi`,
};

async function inRepository() {
  const tasks = await planned([]);
  tasks.makeRepository();
  return tasks;
}

test("on Postgres and a remote, a plan gets its missing subtask, and its branch only its own work", async (context) => {
  skipIfMissing(context, missingPostgres());
  const server = await PostgresServer.create({ fsync: "off" });
  onTestFinished(() => server.remove());
  const { run, json, env, git } = await inRepository();
  const hub = scratchFolder();
  git("clone", "--quiet", "--bare", ".", hub);
  git("remote", "add", "origin", hub);
  Object.assign(env, { TASKS_DATABASE_URL: server.url(), ...script });
  await run(["add", "Dark", "--plan", "-d", "Code and docs"]);
  await run(["add", "Write the code", "--parent", "1"]);
  await run(["add", "Loose"]);

  const summary = await json(["work", "--acp", agent, "--allow", "edit", "--remote", "origin"]);
  expect(summary.completed.sort()).toEqual(["1", "2", "3", "4"]);
  const listFiles = (branch: string) => git("-C", hub, "diff", "--name-only", "main", branch);
  expect([listFiles("tasks/1-dark"), listFiles("tasks/demo")]).toEqual(["f2\nf4", "f3"]);
  expect((await json(["diff", "1"])).files).toMatchObject([{ path: "f2" }, { path: "f4" }]);
  expect((await run(["report"])).stdout).toMatch(
    /Plan #1 Add a dark theme.*completed.*Wrote f2.*Wrote f4.*git merge origin\/tasks\/1-dark/s,
  );
});

test("a confined agent's note and new task go to its plan, and later tasks know the plan's file", async (context) => {
  skipIfMissing(context, missingForSandbox());
  const { json, cwd, git, list } = await inRepository();
  writeFileSync(path.join(cwd, "dark.md"), "# Dark\n\n1. [ ] Colours\n2. [ ] Switch\n");
  await json(["import", "dark.md", "--plan"]);
  const TOOL_CALLS = JSON.stringify({
    2: { name: "TaskUpdate", arguments: { taskId: "1", note: "Colours are variables" } },
    3: { name: "TaskCreate", arguments: { subject: "Write the docs" } },
  });
  const words = ["work", "--acp", agent, "--allow", "edit", "--sandbox", "--plan", "1"];
  const summary = await json(words, { env: { ...script, TOOL_CALLS } });
  expect(summary).toEqual(expect.objectContaining({ completed: ["2", "3", "4", "1"] }));
  expect(await list.get(4)).toMatchObject({ parent: "1" });
  expect(git("show", "tasks/1-dark:f4")).toMatch(/Imported from dark\.md.*Colours are variables/s);
});

test("a plan in a plan, a branch that is taken and a move of begun work are refused", async () => {
  const { run, git, list, cwd } = await inRepository();
  await list.plan([
    { key: "dark", subject: "Dark", isPlan: true, cwd },
    { key: "export", subject: "Export", isPlan: true, cwd },
    { subject: "Colours", parent: "dark" },
    { subject: "Writer", parent: "export" },
  ]);
  const fail = async (...words: string[]) => (await run(words)).stderr;
  expect(await fail("add", "Inner", "--plan", "--parent", "3")).toContain("A plan cannot be part");

  git("branch", "tasks/2-export");
  const { stdout } = await run(["work", "--run", "echo w > f$TASK_ID", "--review"]);
  expect(stdout).toContain("tasks/2-export exists, and was not made for this plan");
  expect((await run(["report"])).stdout).toContain("left #4. The branch tasks/2-export exists");
  expect(git("rev-parse", "tasks/2-export")).toBe(git("rev-parse", "main"));

  expect(await fail("update", "3", "--parent", "2")).toContain("its work has begun");
  expect((await run(["diff", "3"])).stdout).toContain("+w");
});
