import { execFileSync, spawnSync } from "node:child_process";
import {
  closeSync,
  cpSync,
  existsSync,
  openSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { expect, test } from "vitest";
import manifest from "../package.json" with { type: "json" };
import { commandTable } from "../src/command-table.js";
import { bin, program } from "./program.js";

const dist = path.dirname(bin);

test.for([
  [["lsit"], "Did you mean list?"],
  [["complete", "1"], "Did you mean done?"],
  [["constructor"], "no command"],
  [["add", "x", "--afer", "1"], "Did you mean --after?"],
  [["add"], "SUBJECT is missing"],
  [["add", "Write", "tests"], "in quotes"],
  [["add", "x", "-d"], "needs a value"],
  [["add", "x", "-d", "--after", "1"], "needs a value"],
  [["add", "x", "-p", "9"], "0 to 4"],
  [["add", "x", "--metadata", "{"], "takes JSON"],
  [["note", "1", "-x"], "after --"],
  [["show", "b3kf9x2ma"], "tasks output b3kf9x2ma"],
  [["list", "--status", "pendng"], "Did you mean pending?"],
  [["list", "--status", "done"], "Did you mean completed?"],
  [["update", "1", "--status", "don"], "Did you mean completed?"],
  [["creat", "x"], "Did you mean add?"],
  [["list", "--all=no"], "takes no value"],
  [["list", "--all", "--limit", "3"], "not both"],
  [["claim", "--lease", "soon"], "a duration"],
  [["update", "1"], "what to change"],
  [["release"], "either an ID or --owner"],
  [["hooks", "add", "TaskCreate", "true"], "Did you mean TaskCreated?"],
] as const)("%j is wrong usage, and writes nothing", async ([words, hint]) => {
  const tasks = program();
  expect(await tasks.json([...words])).toEqual({
    exit: 2,
    error: { code: "wrong_usage", message: expect.stringContaining(hint) },
  });
  expect(readdirSync(tasks.home)).toEqual([]);
});

test("without --json, a failure is a message on stderr with no stack", async () => {
  expect(await program().run(["show", "7"])).toMatchObject({
    code: 1,
    stdout: "",
    stderr: "error: There is no task #7 in the list demo. See: tasks list\n",
  });
});

test("values may start with a dash", async () => {
  const tasks = program();
  await tasks.run(["add", "--force is ignored", "-d", "- item", "--active-form=--json"]);
  expect((await tasks.run(["note", "1", "--", "--json"])).stdout).toMatch(/^Added a note/);
  await tasks.run(["note", "1", "- first\n- second"]);
  expect(await (await tasks.open()).get(1)).toMatchObject({
    subject: "--force is ignored",
    description: "- item",
    activeForm: "--json",
    notes: [{ text: "--json" }, { text: "- first\n- second" }],
  });
});

test("flags win over variables, before the command's name or after it", async () => {
  const tasks = program({ env: { TASKS_AGENT: "variable" } });
  const dir = path.join(tasks.home, "elsewhere");
  await tasks.run(["--list", "other", "add", "One", "--dir", dir, "--as", "flag"]);
  const { entries } = await (await tasks.open({ dir, list: "other" })).history();
  expect(entries).toMatchObject([{ agent: "flag", subject: "One" }]);
});

test("--version, --help and each command's help", async () => {
  const tasks = program();
  expect((await tasks.run(["--version"])).stdout).toBe(`${manifest.version}\n`);
  const { stdout } = await tasks.run(["--help"]);
  for (const [name, { load }] of commandTable) {
    expect(stdout).toContain(`\n  ${name} `);
    expect((await load()).default.examples.join()).toContain(`tasks ${name}`);
  }
  const help = await tasks.run(["claim", "-h"]);
  expect(help.stdout).toMatch(/Usage: tasks claim \[ID\].*--lease DURATION.*Examples/s);
  expect(await tasks.run(["help", "claim"])).toEqual(help);
});

test("megabytes reach a slow pipe whole, and a reader that leaves early is no error", async () => {
  const tasks = program();
  const list = await tasks.open();
  await list.plan(Array.from({ length: 600 }, () => ({ subject: "字".repeat(2000) })));
  const slow = tasks.start(["list", "--all", "--json"]);
  slow.child.stdout.on("data", () => {
    slow.child.stdout.pause();
    setTimeout(() => slow.child.stdout.resume(), 1);
  });
  expect(JSON.parse((await slow.ended).stdout).tasks).toHaveLength(600);

  const early = tasks.start(["list", "--all"]);
  early.child.stdout.once("data", () => early.child.stdout.destroy());
  expect(await early.ended).toMatchObject({ code: 0, stderr: "" });
});

test("a full disk under stdout is reported on stderr, even with --json", (context) => {
  skipIfMissing(context, existsSync("/dev/full") ? undefined : "there is no /dev/full");
  const full = openSync("/dev/full", "w");
  const { status, stderr } = spawnSync(process.execPath, [bin, "list", "--json"], {
    env: program().env,
    stdio: ["ignore", full, "pipe"],
    encoding: "utf8",
  });
  closeSync(full);
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^error: ENOSPC.*\n$/)]);
});

test("the program needs nothing but its own folder, with or without its compiled code", async () => {
  const { home, env } = program();
  // Other tests may be writing caches into dist.
  cpSync(dist, home, { recursive: true, filter: (file) => !file.endsWith(".cache") });
  const run = (...words: string[]) =>
    execFileSync(process.execPath, [path.join(home, "bin.js"), ...words], {
      env,
      encoding: "utf8",
    });
  const listCaches = () => readdirSync(home).filter((name) => name.endsWith(".cache"));
  expect(run("add", "One")).toContain("#1");
  const caches = listCaches();
  for (const name of caches) writeFileSync(path.join(home, name), "damaged");
  expect(run("add", "Two")).toContain("#2");
  for (const name of caches) rmSync(path.join(home, name));
  expect(run("add", "Three")).toContain("#3");
  expect(listCaches()).toContainEqual(expect.stringMatching(/^main\.js\./));
  expect(run("add", "Four")).toContain("#4");
  expect(run("completion", "bash")).toContain("complete");
});

test("on Windows, run and work point to WSL before they do anything", async () => {
  const tasks = program();
  const preload = path.join(tasks.cwd, "windows.cjs");
  writeFileSync(preload, 'Object.defineProperty(process, "platform", { value: "win32" });');
  const env = { NODE_OPTIONS: `--require ${preload}` };
  for (const argv of [
    ["run", "true"],
    ["work", "--run", "true"],
  ]) {
    expect(await tasks.json(argv, { env })).toEqual({
      exit: 1,
      error: { code: "unsupported_platform", message: expect.stringContaining("WSL") },
    });
  }
  expect(readdirSync(tasks.home)).toEqual([]);
  expect(await tasks.run(["work", "--help"], { env })).toMatchObject({ code: 0 });
});
