import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { findProgram } from "@tasks/test-support/requirements";
import { expect, test } from "vitest";
import { terminal } from "./terminal.js";
import { planned } from "./work-setting.js";

/** Answers as Claude Code does, and says that it was refused a tool. */
const agent = `#!/bin/sh
read -r prompt; echo done >work.txt
echo '{"type":"result","subtype":"success","result":"TASK COMPLETE","permission_denials":[{"tool_name":"WebFetch"}]}'`;
const npm = `#!/bin/sh
case $1 in ci) echo >>"$MARKS/installs"; mkdir node_modules; echo tool >node_modules/tool;; test) test -e node_modules/tool && sh test.sh;; esac`;
const npmProject = {
  "package.json": '{"scripts":{"test":"x"}}',
  "package-lock.json": "{}",
  "test.sh": "true",
};

/** Only stand-ins and a few of the system's programs are on its PATH, so that no real agent is found. */
async function createProject(
  files: Record<string, string>,
  programs: Record<string, string> = { claude: agent, npm },
) {
  const tasks = await planned([{ subject: "A" }]);
  const bin = path.join(tasks.marks, "bin");
  mkdirSync(bin);
  for (const name of "git sh bash env cp grep mkdir mkfifo mv rm touch cat head dd ps sleep tmux".split(
    " ",
  )) {
    const file = findProgram(name);
    if (file) symlinkSync(file, path.join(bin, name));
  }
  symlinkSync(process.execPath, path.join(bin, "node"));
  for (const [name, text] of Object.entries(programs))
    writeFileSync(path.join(bin, name), text, { mode: 0o755 });
  tasks.env.PATH = bin;
  for (const [name, text] of Object.entries(files)) writeFileSync(path.join(tasks.cwd, name), text);
  tasks.makeRepository();
  const file = path.join(tasks.cwd, "tasks.config.json");
  return {
    ...tasks,
    file,
    readConfig: () => (existsSync(file) ? readFileSync(file, "utf8") : undefined),
  };
}

test("it saves what it has tried, and tasks work then needs no flag and no second install", async () => {
  const { run, readConfig, marks, cwd, git } = await createProject(npmProject);
  const { code, stderr } = await run(["init"]);
  expect([code, stderr]).toEqual([
    0,
    expect.stringMatching(/✓ Set-up: npm ci \d.*\n✓ Check: npm test \d/),
  ]);
  expect(JSON.parse(readConfig() ?? "")).toEqual({
    ...{ agent: "claude", allow: ["edit", "execute"], jobs: expect.any(Number) },
    ...{ prepare: "npm ci", check: "npm test" },
  });
  const { stdout } = await run(["work"]);
  expect(stdout).toMatch(/1 completed.*WebFetch, for #1. To permit it, add --allow fetch/s);
  expect(git("show", "tasks/demo:work.txt")).toBe("done");
  expect([readFileSync(`${marks}/installs`, "utf8"), existsSync(`${cwd}/node_modules`)]).toEqual([
    "\n",
    false,
  ]);
  expect((await run(["clean"])).stdout).toContain("Emptied the install cache");
});

test("flags override its guesses, and what the file says is kept once it is trusted", async () => {
  const { json, file, readConfig } = await createProject(npmProject);
  writeFileSync(file, '{\n  // Why\n  "check": "sh test.sh",\n  "jobs": 9\n}\n');
  expect((await json(["init"])).error.code).toBe("untrusted_config");
  expect(
    (await json(["init", "--trust", "--prepare", "true", "--prepare", "npm ci", "--allow", "edit"]))
      .config,
  ).toEqual({
    ...{ agent: "claude", allow: ["edit"], jobs: 9 },
    ...{ prepare: ["true", "npm ci"], check: "sh test.sh" },
  });
  expect(readConfig()).toContain("// Why");
});

test.for([
  [
    "a test that fails",
    { ...npmProject, "test.sh": "echo expected 2; exit 1" },
    undefined,
    /✗ Check.*│ expected 2.*--check COMMAND/s,
  ],
  [
    "an install that fails, with pages of usage after the cause",
    npmProject,
    {
      claude: agent,
      npm: "#!/bin/sh\necho E404; i=0; while [ $((i+=1)) -lt 2000 ]; do echo $i; done; echo Usage; exit 1",
    },
    /✗ Set-up.*│ E404.*│ Usage.*--prepare COMMAND/s,
  ],
  [
    "a missing toolchain",
    { "go.mod": "" },
    undefined,
    /go: .*not found.*Install the missing program/s,
  ],
  ["a project that it does not know", { "a.txt": "" }, undefined, /not recognised.*--check/],
  [
    "a broken manifest",
    { "pyproject.toml": "[project" },
    undefined,
    /pyproject.toml cannot be read/,
  ],
  ["no agent", npmProject, { npm }, /No agent is on the PATH.*--acp/],
] as const)("%s is explained, and nothing is saved", async ([, files, programs, message]) => {
  const { run, readConfig } = await createProject(files, programs);
  const { code, stderr } = await run(["init"]);
  expect([code, stderr, readConfig()]).toEqual([1, expect.stringMatching(message), undefined]);
});

test("--yes saves no guess that fails, but a command that was typed is saved", async () => {
  const { json } = await createProject({ ...npmProject, "test.sh": "echo expected 2; exit 1" });
  expect((await json(["init", "--yes"])).error).toMatchObject({
    code: "guess_failed",
    message: expect.stringContaining("expected 2"),
  });
  expect((await json(["init", "--check", "npm test"])).config.check).toBe("npm test");
});

test("with no check and no set-up, the summary and the report say that the work is unchecked", async () => {
  const { json, run, mark } = await createProject(
    { "package.json": "{}", "package-lock.json": "{}" },
    { claude: agent, npm: "#!/bin/sh\necho ran >$MARKS/npm" },
  );
  expect((await json(["init", "--yes", "--no-prepare"])).config).toMatchObject({ prepare: [] });
  expect((await run(["work"])).stdout).toContain("Unchecked, as no --check was given: #1");
  expect([(await run(["report"])).stdout, mark("npm")]).toEqual([
    expect.stringMatching(/#1 A.*unchecked/),
    "",
  ]);
});

test("work and plan name it, and offer it on a terminal", async (context) => {
  const tasks = await createProject({ ...npmProject, "test.sh": "test -e work.txt" });
  for (const argv of [["work"], ["plan", "Goal", "--yes"]])
    expect((await tasks.run(argv)).stderr).toContain("Run tasks init");
  const { type, screen } = terminal(context, tasks, { columns: 200 });
  type("tasks work", "Enter");
  await expect.poll(screen).toMatch(/Run tasks init now\? \[Y\/n\]$/);
  type("Enter");
  await expect.poll(screen).toMatch(/Save it anyway\? \[y\/N\]$/);
  type("y", "Enter");
  await expect.poll(screen).toContain("1 completed");
});
