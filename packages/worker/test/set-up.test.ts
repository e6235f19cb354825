// What a task or a check finds in its workspace, and what happens when setting that up fails.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { createRuntime } from "@tasks/runtime";
import { findProgram, skipIfMissing } from "@tasks/test-support/requirements";
import { scratchFolder } from "@tasks/test-support/scratch";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { approveTasks, clearInstallCache, getReport } from "../src/index.js";
import { keepAwake } from "../src/keep-awake.js";
import { fastClock, project, scriptedAgent } from "./setting.js";

/** A project whose commands can count themselves in `$MARKS`, and which has stand-ins on its PATH. */
async function setUp(count = 1, script = "") {
  const here = await project(count);
  const marks = scratchFolder();
  vi.stubEnv("MARKS", marks);
  vi.stubEnv("PATH", `${marks}:${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  if (script) here.sh(`${script}\ngit add -A; git commit -qm Project`);
  const lines = (name: string) => {
    const file = path.join(marks, name);
    return existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
  };
  const addProgram = (name: string, text: string, folder = marks) =>
    writeFileSync(path.join(folder, name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  const work: typeof here.work = (executor, options) =>
    here.work(executor, { clock: fastClock(), ...options });
  return { ...here, work, marks, lines, addProgram };
}

const npmProject = `echo '{"version":"1"}' | tee package.json >package-lock.json; echo node_modules >.gitignore`;
const fakeInstall = `echo ci >>"$MARKS/installs"; mkdir node_modules; cp package-lock.json node_modules/made-from`;

describe("installs", () => {
  test("one runs for each content of the lockfile, across tasks and workers", async () => {
    const { work, list, lines, addProgram, notices, sh, runtime } = await setUp(4, npmProject);
    addProgram("npm", fakeInstall);
    await list.create({ subject: "Upgrade", blockedBy: [1, 2, 3, 4] });
    const command = "touch w$TASK_ID; [ $TASK_ID != 5 ] || echo 2 >package-lock.json";
    const options = { concurrency: 2, check: "cmp package-lock.json node_modules/made-from" };
    expect((await work(command, options)).completed).toHaveLength(5);
    expect(
      notices().filter((each) => each.includes('"npm ci", for package-lock.json')),
    ).toHaveLength(1);
    // Each install's original, and no more copies than tasks and checks that can run at once.
    expect(Number(sh(`find ${runtime.dir} -name made-from | wc -l`))).toBeLessThanOrEqual(2 + 4);

    await list.create({ subject: "Later" });
    expect([(await work(command, options)).completed, lines("installs").length]).toEqual([
      ["6"],
      2,
    ]);
    expect(await clearInstallCache(list.settings)).toBeGreaterThan(0);
    expect(sh(`find ${runtime.dir} -name made-from`)).toBe("");
  });

  test("with real npm, a dependency's script runs once and the project's own in each workspace", async () => {
    const { work, lines, landed, git } = await setUp(
      1,
      `mkdir -p "$MARKS/tool" vendor; echo node_modules >.gitignore; echo old >source
      echo '{"name":"tool","version":"1.0.0","scripts":{"postinstall":"echo tool >>$MARKS/ran"}}' >"$MARKS/tool/package.json"
      touch "$MARKS/tool/index.js"; npm pack "$MARKS/tool" --pack-destination vendor
      echo '{"scripts":{"postinstall":"echo own >>$MARKS/ran; cp -n source node_modules/built"}}' >package.json
      npm install --offline --ignore-scripts ./vendor/tool-1.0.0.tgz`,
    );
    const check = "node -r tool -e 0 && grep -q new node_modules/built";
    expect((await work("echo new >source", { check })).completed).toEqual(["1"]);
    expect(lines("ran")).toEqual(["tool", "own", "own"]);
    expect([
      git("diff", "--name-only", "main", "tasks/demo"),
      landed().includes("node_modules"),
    ]).toEqual(["source", false]);
  });

  test("one that also writes elsewhere runs in each workspace", async () => {
    const { work, lines, addProgram } = await setUp(1, npmProject);
    addProgram("npm", `${fakeInstall}; touch built`);
    expect((await work("touch w", { check: "test -e built" })).completed).toEqual(["1"]);
    expect(lines("installs")).toHaveLength(2);
  });

  test("one that has never passed a check is done again when the branch itself fails", async () => {
    const { work, lines, addProgram } = await setUp(1, npmProject);
    // The first one lacks an optional package.
    const optional = '[ $(wc -l <"$MARKS/installs") = 1 ] || touch node_modules/native';
    addProgram("npm", `${fakeInstall}; ${optional}`);
    const options = { check: "test -e node_modules/native", retries: 1 };
    const agent = scriptedAgent(({ sh }) => void sh("touch w"));
    expect((await work(agent, options)).completed).toEqual(["1"]);
    expect(lines("installs")).toHaveLength(2);
  });

  test("one that has passed a check is kept when the branch fails another", async () => {
    const { work, list, lines, addProgram } = await setUp(1, npmProject);
    addProgram("npm", fakeInstall);
    await work("touch w", { check: "true" });
    for (const subject of ["Second", "Third"]) await list.create({ subject });
    expect((await work("touch w$TASK_ID", { check: "false" })).failed).toHaveLength(2);
    expect(lines("installs")).toHaveLength(1);
  });

  test.for([
    { inputs: ["deps.lok"], outputs: ["deps"] },
    { inputs: ["deps.lock"], outputs: ["dep"] },
  ])("one with a misspelled path, as in %j, runs in each workspace", async (paths) => {
    const { work } = await setUp(1, "echo 1 >deps.lock");
    const prepare = [{ run: "cp deps.lock deps", ...paths }];
    const command = paths.inputs[0] === "deps.lock" ? "touch w" : "echo 2 >deps.lock";
    expect((await work(command, { prepare, check: "cmp deps.lock deps" })).completed).toEqual([
      "1",
    ]);
  });

  test("none runs with an empty list of steps", async () => {
    const { work, lines, addProgram } = await setUp(1, npmProject);
    addProgram("npm", fakeInstall);
    await work("touch w", { check: "true", prepare: [] });
    expect(lines("installs")).toEqual([]);
  });

  test("a task's edit of a dependency reaches no other step, and is named", async () => {
    const { work, lines, task } = await setUp(2, "echo 1 >deps.lock");
    const run = 'echo >>"$MARKS/installs"; mkdir deps; echo clean >deps/lib.js';
    const look = 'cat deps/lib.js >>"$MARKS/seen"';
    await work(
      `${look}; touch f$TASK_ID; echo dirty >deps/lib.js; touch -t 200001010000 deps/lib.js`,
      {
        prepare: [{ run, inputs: ["deps.lock"], outputs: ["deps"] }, { run: "test -d deps" }],
        check: look,
      },
    );
    expect([lines("seen"), lines("installs").length]).toEqual([Array(4).fill("clean"), 1]);
    expect((await task(1)).notes.at(-1)?.text).toContain("not merged: deps/lib.js");
  });

  test("an agent that repairs its work has its dependencies again, and its ignored files", async () => {
    const { work, addProgram } = await setUp(1, `${npmProject}; echo notes >>.gitignore`);
    addProgram("npm", fakeInstall);
    const agent = scriptedAgent(({ turn, sh }) => {
      sh(turn === 1 ? "touch w notes" : "test -e notes; cp node_modules/made-from fixed");
    });
    const prepare = [{ run: "npm ci" }, { run: "mkdir build; touch build/out" }];
    expect((await work(agent, { prepare, check: "test -e fixed", retries: 1 })).completed).toEqual([
      "1",
    ]);
  });
});

describe("a workspace", () => {
  test("is what an agent gets by default, with the instructions that git ignores", async () => {
    const { work, read } = await setUp(1, "echo CLAUDE.local.md | tee .gitignore >CLAUDE.local.md");
    const agent = scriptedAgent(({ sh }) => void sh("cp CLAUDE.local.md w.txt"));
    expect((await work(agent, { worktree: undefined })).completed).toEqual(["1"]);
    expect(read("w.txt")).toBeUndefined();
  });

  test("has the instructions of each folder, and the text of those that are links", async () => {
    const { work, sh, lines } = await setUp(
      1,
      "mkdir web; touch web/a; printf '*.md\nnode_modules\n.claude\n' >.gitignore",
    );
    sh(`mkdir -p web/.claude node_modules/dep; echo dep >node_modules/dep/AGENTS.md
      echo top >"$MARKS/notes"; ln -s "$MARKS/notes" CLAUDE.local.md
      echo web >web/AGENTS.md; echo own >web/.claude/CLAUDE.md`);
    await work(`find . -name '*.md' -type f -exec cat {} + | sort >"$MARKS/seen"`);
    expect(lines("seen")).toEqual(["own", "top", "web"]);
  });

  test("lands nothing from cacheDirs that git does not ignore, unless it tracks files there", async () => {
    const { work, git } = await setUp(2, "mkdir data; touch data/old");
    await work("mkdir -p target; touch target/$TASK_ID data/$TASK_ID", {
      cacheDirs: ["target", "data"],
    });
    expect(git("diff", "--name-only", "main", "tasks/demo")).toBe("data/1\ndata/2");
  });

  test("has nothing that was built for an earlier commit", async () => {
    const { work, list } = await setUp(
      1,
      "mkdir src; touch src/main src/util; echo dist/ >.gitignore",
    );
    await list.create({ subject: "Remove", blockedBy: [1] });
    const options = { prepare: "mkdir -p dist && cp src/* dist/", check: "test -e dist/util" };
    const summary = await work("touch w; [ $TASK_ID = 1 ] || rm src/util", options);
    expect([summary.completed, summary.failed]).toEqual([["1"], ["2"]]);
  });

  test("keeps cacheDirs from check to check, and never from a task to a check", async () => {
    const { work, list, lines, landed } = await setUp(1, "echo target >.gitignore");
    await list.create({ subject: "Next", blockedBy: [1] });
    const build = (who: string) => `mkdir -p target; echo ${who} >>target/log`;
    await work(`touch w$TASK_ID; ${build("task")}`, {
      check: `${build("check")}; xargs <target/log >>"$MARKS/seen"`,
      cacheDirs: ["target/"],
    });
    expect([lines("seen"), landed().includes("target/log")]).toEqual([
      ["check", "check check"],
      false,
    ]);
    await expect(async () => work("true", { cacheDirs: ["../up"] })).rejects.toThrow(
      "inside the project",
    );
  });

  test.for(["git add -f .claude/rule.md", "echo >.gitignore"])(
    "lands a task's new file in an ignored folder of the set-up, after %s",
    async (include) => {
      const { work, sh, landed } = await setUp();
      sh(`echo .claude/ >.gitignore; git add -A; git commit -qm ignore
        mkdir .claude; echo {} >.claude/settings.local.json`);
      await work(`touch .claude/rule.md; ${include}`);
      expect(landed().filter((name) => name.startsWith(".claude"))).toEqual([".claude/rule.md"]);
    },
  );

  test("keeps such a file through another set-up, while its work cannot be merged", async () => {
    const { work, sh, landed } = await setUp(1, "echo .claude/ >.gitignore");
    sh("mkdir .claude; echo {} >.claude/settings.local.json");
    const first = "echo >.gitignore; touch .claude/rule.md; echo '<<<<<<< ours' >unresolved";
    const agent = scriptedAgent(({ turn, sh }) => void sh(turn === 1 ? first : "rm unresolved"));
    const prepare = [{ run: "mkdir deps", inputs: ["shared.txt"], outputs: ["deps"] }];
    await work(agent, { prepare });
    await work(agent, { prepare, unhold: [1] });
    expect(landed()).toEqual([".claude/rule.md", ".gitignore", "shared.txt"]);
  });

  test("lands no edit of a tracked file that the set-up makes again for a repair", async () => {
    const { work, git } = await setUp(1, `echo start >stamp; echo deps >.gitignore`);
    const agent = scriptedAgent(({ turn, sh }) => void sh(`wc -l <stamp >seen-${turn}`));
    const install = { run: "mkdir deps", inputs: ["shared.txt"], outputs: ["deps"] };
    const prepare = [install, { run: "echo $$ >>stamp" }];
    await work(agent, { prepare, check: "test -e seen-2", retries: 1 });
    expect(git("diff", "--name-only", "main", "tasks/demo")).toBe("seen-1\nseen-2");
    expect(git("show", "tasks/demo:seen-2")).toBe("2");
  });

  test("names a task's edit of a file that the set-up made", async () => {
    const { work } = await setUp();
    const { warnings } = await work("echo mine >package-lock.json; touch w", {
      prepare: "echo made >package-lock.json",
    });
    expect(warnings).toEqual([expect.stringContaining("#1 changed package-lock.json")]);
  });

  test("has a git-crypt repository's files in clear text, and lands them encrypted", async (context) => {
    skipIfMissing(context, findProgram("git-crypt") ? undefined : "git-crypt is not installed");
    const { work, sh } = await setUp(
      1,
      "git-crypt init; echo 'key filter=git-crypt' >.gitattributes; echo one >key",
    );
    expect(
      (await work("grep -qx one key && echo two >key", { check: "grep -qx two key" })).completed,
    ).toEqual(["1"]);
    expect(
      sh("git show tasks/demo:key | head -c 9 | tail -c 8; git merge -q tasks/demo; cat key"),
    ).toBe("GITCRYPTtwo");
  });

  test("has a slot number that no step on another list has", async () => {
    const { work, open, lines } = await setUp();
    const other = await open({ list: "other" });
    await other.create({ subject: "Other" });
    const runtime = createRuntime({ dir: other.settings.runsFolder });
    onTestFinished(() => runtime.close());
    const command =
      'echo $TASK_SLOT >>"$MARKS/slots"; until [ $(wc -l <"$MARKS/slots") = 2 ]; do sleep 0.05; done';
    await Promise.all([work(command), work(command, { list: other, runtime })]);
    expect(lines("slots").sort()).toEqual(["1", "2"]);
  });
});

describe("the user's checkout", () => {
  const python =
    "mkdir -p src/shop; echo 'RATE = 1' >src/shop/__init__.py; printf '.venv\n__pycache__\n' >.gitignore";
  function activate(here: Awaited<ReturnType<typeof setUp>>, venv: string) {
    here.sh(
      `python3 -m venv --without-pip ${venv}; echo "$PWD/src" >"$(echo ${venv}/lib/python*/site-packages)/shop.pth"`,
    );
    vi.stubEnv("VIRTUAL_ENV", venv);
    vi.stubEnv("PATH", `${venv}/bin:${process.env.PATH}`);
  }
  const breaks = 'echo "RATE = (" >src/shop/__init__.py';
  const check = 'python3 -c "import shop"';

  test("lends its virtualenv to no set-up or check", async () => {
    const here = await setUp(1, python);
    activate(here, `${here.cwd}/.venv`);
    const { failures } = await here.work(breaks, { check, prepare: 'test -z "$VIRTUAL_ENV"' });
    expect(failures).toMatchObject([{ kind: "check" }]);
  });

  test("stops the worker if a virtualenv elsewhere has an editable install of it", async () => {
    const here = await setUp(1, python);
    activate(here, `${here.marks}/venv`);
    const { completed, stopped } = await here.work(breaks, { check });
    expect([completed, stopped?.message]).toEqual([
      [],
      expect.stringMatching(/editable install.*shop.pth.*tasks init/),
    ]);
  });

  test("stops the worker if a linked node_modules leads to its files", async () => {
    const here = await setUp(
      1,
      "mkdir core node_modules; touch core/a.js; ln -s ../core node_modules/core; echo node_modules >.gitignore",
    );
    const { stopped } = await here.work('touch "$MARKS/ran"', {
      prepare: 'ln -s "$TASK_ROOT/node_modules" .',
    });
    expect(stopped?.message).toMatch(/node_modules\/core leads to .*--prepare/);
    expect([existsSync(`${here.marks}/ran`), (await here.task(1)).hold]).toEqual([
      false,
      undefined,
    ]);
  });

  test("gives a run `tasks` from its node_modules, and no other program", async () => {
    const { work, cwd, addProgram } = await setUp(1, "echo node_modules >.gitignore");
    const bin = path.join(cwd, "node_modules/.bin");
    mkdirSync(bin, { recursive: true });
    for (const name of ["tasks", "own-linter"]) addProgram(name, "echo found", bin);
    vi.stubEnv("PATH", `${bin}:${process.env.PATH}`);
    expect((await work('[ "$(tasks)" = found ] && ! command -v own-linter')).completed).toEqual([
      "1",
    ]);
  });
});

describe("a set-up that fails", () => {
  const writes = () => scriptedAgent(({ sh }) => void sh("touch w"));

  test("for a while costs the agent no turn", async () => {
    const { work } = await setUp();
    const agent = writes();
    const prepare = 'echo >>"$MARKS/n"; case $(wc -l <"$MARKS/n") in 2 | 3 | 5) exit 1; esac';
    expect([(await work(agent, { prepare, check: "true" })).completed, agent.turns.length]).toEqual(
      [["1"], 1],
    );
  });

  test.for([
    ["echo No such package; exit 4", "keeps failing", "No such package"],
    ["no-such-manager install", "not found", "no-such-manager"],
  ])("always, as `%s` does, stops the worker before any turn", async ([prepare, cause, output]) => {
    const { work, task } = await setUp(3);
    const agent = writes();
    const { stopped, failures } = await work(agent, { prepare });
    expect(stopped?.message).toMatch(new RegExp(`${cause}.*--prepare`));
    expect(failures).toMatchObject([
      { id: "1", kind: "prepare", output: expect.stringContaining(output as string) },
    ]);
    expect([agent.turns, (await task(1)).hold]).toEqual([[], undefined]);
  });

  test("only with the task's work goes to its agent, who can repair it", async () => {
    const { work } = await setUp();
    const agent = scriptedAgent(
      ({ turn, sh }) => void sh(turn === 1 ? "touch bad" : "mv bad good"),
    );
    const summary = await work(agent, { prepare: "test ! -e bad", check: "true", retries: 1 });
    expect(summary.completed).toEqual(["1"]);
    expect(agent.turns[1]?.prompt).toContain("It passes without this task's work");
  });

  test("to provide the check's program stops the worker, and the next one lands the work as it is", async () => {
    const { work, addProgram } = await setUp();
    const agent = writes();
    const options = { check: "own-linter", retries: 1 };
    expect((await work(agent, options)).stopped?.message).toMatch(/not found.*--prepare/);
    addProgram("own-linter", "true");
    expect([(await work(agent, options)).completed, agent.turns.length]).toEqual([["1"], 1]);
  });

  test("is not the cause if the task itself removed the check's program", async () => {
    const { work } = await setUp(1, "echo true >lint; chmod +x lint");
    expect(await work("rm lint", { check: "./lint", testChanges: "report" })).toMatchObject({
      failed: ["1"],
      stopped: undefined,
    });
  });
});

describe("a check", () => {
  test("that already fails on the branch is said to, at its first failure", async () => {
    const { work } = await setUp();
    const agent = scriptedAgent(({ turn, sh }) => void sh(turn === 1 ? "touch w" : "touch fixed"));
    await work(agent, { check: "test -e fixed", retries: 1 });
    expect(agent.turns[1]?.prompt).toContain("The check failed before you began");
  });

  test("is not run again on files that have passed it, unless it is another check", async () => {
    const { work, list, cwd, lines } = await setUp(2);
    const options = { review: true, check: 'echo $TASK_ID >>"$MARKS/checks"' };
    await work("touch w", options);
    await approveTasks({ list, cwd, ids: [1] });
    expect((await work("false", options)).completed).toEqual(["1"]);
    expect(lines("checks")).toEqual(["1", "2"]);
    await approveTasks({ list, cwd, ids: [2] });
    expect((await work("false", { ...options, check: "false" })).completed).toEqual([]);
  });

  test("that is silent is ended, and the tasks behind it land", async () => {
    const { work } = await setUp(2);
    const summary = await work("touch f$TASK_ID", {
      check: "test ! -e f1 || sleep 600",
      idleTimeoutMs: 1500,
    });
    expect(summary).toMatchObject({
      completed: ["2"],
      failures: [{ cause: expect.stringContaining("silent") }],
    });
  });

  test("has its set-up counted as set-up time", async () => {
    const { work } = await setUp();
    let hours = 0;
    const clock = { ...fastClock(), now: () => hours * 3_600_000 };
    const onEvent = (event: { kind: string; step?: string }) =>
      void (event.step === "prepare" && hours++);
    const { time } = await work("touch w", { prepare: "true", check: "true", clock, onEvent });
    expect([time.setupMs, time.checksMs]).toEqual([2 * 3_600_000, 0]);
  });

  test("that was never given is never said to have passed", async () => {
    const { work, list, cwd, task } = await setUp();
    await work("touch w", { review: true });
    expect((await task(1)).hold).toContain("is unchecked");
    await approveTasks({ list, cwd, ids: [1] });
    expect((await work("false", { review: true })).withoutCheck).toEqual(["1"]);
    expect((await getReport({ list, cwd })).landed).toMatchObject([{ withoutCheck: true }]);
  });
});

test("on macOS, caffeinate runs for as long as the worker does", async () => {
  const { lines, addProgram } = await setUp(0);
  addProgram(
    "caffeinate",
    `trap 'echo ended >>"$MARKS/awake"; exit' TERM; echo "$@" >>"$MARKS/awake"; while sleep 0.05; do :; done`,
  );
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("darwin");
  const allowSleep = keepAwake();
  platform.mockRestore();
  onTestFinished(allowSleep);
  await expect.poll(() => lines("awake")).toEqual([`-i -w ${process.pid}`]);
  allowSleep();
  await expect.poll(() => lines("awake")).toContain("ended");
});
