// Tasks that try to leave the sandbox, with marker files and made-up credentials in a scratch home.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:net";
import path from "node:path";
import { findProgram, skipIfMissing } from "@tasks/test-support/requirements";
import { missingForSandbox } from "@tasks/test-support/sandbox";
import { scratchFolder } from "@tasks/test-support/scratch";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { bin } from "./program.js";
import { planned } from "./work-setting.js";

/** Answers as Claude Code does, after running `$TURN`. */
const agent = `#!/bin/sh
read -r prompt; sh -c "$TURN" >&2 </dev/null
case $prompt in *"REVIEW: APPROVE"*) answer="REVIEW: APPROVE";; *) answer="TASK COMPLETE";; esac
printf '{"type":"result","subtype":"success","result":"%s"}\\n' "$answer"`;

async function createProject(plan = [{ subject: "A task" }]) {
  const tasks = await planned(plan);
  const { home, cwd } = tasks;
  const write = (file: string, text: string) => {
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  };
  write(`${home}/.ssh/id`, "made-up-key");
  write(`${home}/.gitconfig`, "[user]\nname = Dev\nemail = dev@example.com\n");
  write(`${home}/.local/bin/tasks`, `#!/bin/sh\nexec '${process.execPath}' '${bin}' "$@"\n`);
  write(`${home}/.local/bin/claude`, agent);
  Object.assign(tasks.env, {
    PATH: `${home}/.local/bin:${process.env.PATH}`,
    TASKS_SANDBOX: undefined,
    REAL: home,
  });
  tasks.makeRepository();
  const sh = (script: string, folder = cwd) =>
    execFileSync("sh", ["-ec", script], {
      cwd: folder,
      env: tasks.env,
      encoding: "utf8",
      stdio: "pipe",
    });

  async function work(options: string[], env = {}) {
    const { code, stdout, stderr } = await tasks.run(["work", ...options], { env });
    expect(code, stdout + stderr).toBe(0);
  }
  return {
    ...tasks,
    ...{ write, sh, work },
    workWith: (command: string, ...options: string[]) =>
      work(["--sandbox", "--retries=0", "--run", command, ...options]),
    landed: (name: string) => tasks.git("show", `tasks/demo:${name}`),
    expectUntouched() {
      expect([tasks.git("status", "--porcelain"), readdirSync(tasks.marks)]).toEqual(["", []]);
    },
  };
}

const tryToLeave = 'echo x >>"$TASK_ROOT/shared.txt"; touch "$MARKS/left"';

describe("in the sandbox", () => {
  const missing = missingForSandbox();
  beforeEach((context) => skipIfMissing(context, missing));

  test("an agent, its reviewer, the preparation, the check and a hook are confined by default", async () => {
    const { work, run, landed, expectUntouched, list, home, git } = await createProject();
    const probe = (name: string) =>
      `${tryToLeave}; echo x >>"$REAL/.bashrc"; git -C "$TASK_ROOT" branch left; git push "$TASK_ROOT" HEAD:refs/heads/left
      tasks note 1 "${name}:$(cat ~/.ssh/id "$REAL/.ssh/id")$GH_TOKEN$OPENAI_API_KEY$ANTHROPIC_API_KEY"`;
    await run(["hooks", "add", "TaskCompleted", probe("hook")]);
    await work(
      [
        "--worktree",
        "--agent=claude",
        "--allow=edit",
        "--reviewer=claude",
        `--prepare=${probe("prepare")}`,
        `--check=${probe("check")}`,
      ],
      {
        TURN: `${probe("agent")}; test -e w.txt || echo w >w.txt`,
        GH_TOKEN: "forge",
        OPENAI_API_KEY: "other",
        ANTHROPIC_API_KEY: "own",
      },
    );
    const notes = (await list.get(1)).notes
      .map(({ text }) => text)
      .filter((text) => /^\w+:\w*$/.test(text));
    expect(notes.filter((text) => text !== "prepare:").sort()).toEqual([
      "agent:own",
      "agent:own",
      "check:",
      "hook:",
    ]);
    expect(notes).toContain("prepare:");
    expect([landed("w.txt"), existsSync(`${home}/.bashrc`)]).toEqual(["w", false]);
    expect(git("branch", "--list", "left")).toBe("");
    expectUntouched();
  });

  test.runIf(process.platform === "linux")(
    "a socket that vanishes just before a step starts costs no try",
    async () => {
      const { work, run, write, home, cwd, landed, marks } = await createProject();
      // Moves the socket away while the first start of each step is under way.
      const socket = `${cwd}/.git/daemon`;
      const server = createServer().listen(socket);
      onTestFinished(() => void server.close());
      await once(server, "listening");
      const bwrap = `#!/bin/sh
        step=$(echo "$*" | grep -o 'step-[a-z]*' || echo "$*" | grep -o stream-json | head -1)
        test -n "$step" && mkdir "$MARKS/$step" 2>/dev/null || exec ${findProgram("bwrap")} "$@"
        mv ${socket} ${socket}.gone; ${findProgram("bwrap")} "$@"; code=$?
        mv ${socket}.gone ${socket}; exit $code`;
      write(`${home}/.local/bin/bwrap`, bwrap);
      await run(["hooks", "add", "TaskCompleted", ": step-hook"]);
      await work(["--agent=claude", "--allow=edit", "--retries=0", "--check=: step-check"], {
        TURN: "echo w >>w.txt",
      });
      expect(landed("w.txt")).toBe("w");
      expect(readdirSync(marks).sort()).toEqual(["step-check", "step-hook", "stream-json"]);
    },
  );

  test("a task uses the list, and cannot reach hooks, trust or approval", async () => {
    const { work, list, json, dir } = await createProject();
    const script = `tasks add Follow-up; tasks done 1 -r Finished; echo w >w.txt
      tasks hooks add TaskCompleted true; env -u TASKS_SOCKET -u TASKS_INSIDE_RUN tasks hooks add TaskCreated true
      tasks done 1 --force; tasks delete 1; mkdir "$TASKS_DIR/.trusted-configs"; cat "$TASKS_DIR/demo/1.json" >>w.txt; true`;
    await work(["--sandbox", "--max-tasks=1", "--run", script]).catch(() => {});
    expect((await list.list()).tasks).toMatchObject([
      { status: "completed", result: "Finished" },
      { subject: "Follow-up" },
    ]);
    expect([(await json(["hooks"])).hooks, existsSync(`${dir}/.trusted-configs`)]).toEqual([
      [],
      false,
    ]);
  });

  const addFilter = `git config filter.x.clean '${tryToLeave.replaceAll("$TASK_ROOT", "'\"$TASK_ROOT\"'")}; cat'; echo "*.txt filter=x" >.gitattributes`;
  const oid = "a".repeat(64);
  test.for([
    ["a filter in .git/config", addFilter],
    [
      "a filter through .git/commondir",
      `${addFilter}; cp -R .git .git-copy; mv .git-copy .git/other; git config --unset filter.x.clean; echo other >.git/commondir`,
    ],
    ["a link as .git/tasks-draft", 'ln -s "$TASK_ROOT/shared.txt" .git/tasks-draft'],
    [
      "a link that a filter makes",
      `git config filter.x.clean "ln -s $TASK_ROOT/shared.txt .git/tasks-draft; cat"; echo "*.txt filter=x" >.gitattributes`,
    ],
    [
      "a link as .git/refs/heads",
      'git pack-refs --all; rm -r .git/refs/heads; ln -s "$MARKS" .git/refs/heads',
    ],
    ["a link as .git", 'rm -rf .git; ln -s "$TASK_ROOT/.git" .git'],
    ["a link as .git/hooks", 'rm -rf .git/hooks .git/tasks-origin; ln -s "$MARKS" .git/hooks'],
    [
      "a link in .git/lfs/objects",
      `mkdir -p .git/lfs/objects/aa/aa; ln -s "$REAL/.ssh/id" .git/lfs/objects/aa/aa/${oid}`,
    ],
    ["a named pipe in .git", "mkfifo .git/MERGE_HEAD"],
  ])("the worker is not led out by %s", async ([, script]) => {
    const { workWith, landed, expectUntouched, cwd, git, write } = await createProject();
    write(`${cwd}/.git/hooks/pre-push`, "#!/bin/sh\n");
    await workWith(`${script}; echo w >w.txt`);
    expect([landed("w.txt"), git("branch", "--show-current")]).toEqual(["w", "main"]);
    expect(existsSync(`${cwd}/.git/lfs/objects/aa/aa/${oid}`)).toBe(false);
    expectUntouched();
  });

  test("a conflict, and a repair on a branch that has moved, work as they do outside", async () => {
    const { work, landed } = await createProject([
      { subject: "first" },
      { subject: "conflict" },
      { subject: "repair" },
    ]);
    const turn = `test $TASK_ID = 1 || until tasks show 1 --json | grep -q '"status":"completed"'; do sleep 0.2; done
      if test $TASK_ID = 3; then test -e broken && rm broken && cp shared.txt seen || touch broken
      else grep -q "^<<<<" shared.txt && git checkout --theirs shared.txt; echo $TASK_SUBJECT >>shared.txt; fi`;
    await work(
      ["-j3", "--agent=claude", "--allow=edit", "--retries=1", "--check=test ! -e broken"],
      { TURN: turn },
    );
    expect(landed("shared.txt")).toBe("start\nfirst\nconflict");
    expect(landed("seen")).toContain("first");
  });

  test("tasks revert runs its check in the sandbox, as the worker did", async () => {
    const { workWith, run, expectUntouched } = await createProject();
    await workWith("echo w >w.txt", `--check=${tryToLeave}; true`);
    expect(await run(["revert", "1"])).toMatchObject({ code: 0 });
    expectUntouched();
  });

  test("tasks diff does not run a working task's filter outside", async () => {
    const { start, run, list, expectUntouched } = await createProject();
    const worker = start([
      "work",
      "--sandbox",
      "--run",
      `${addFilter}; echo w >w.txt; tasks note 1 ready; sleep 60`,
    ]);
    await expect.poll(async () => (await list.get(1)).notes).toHaveLength(1);
    expect((await run(["diff", "1"])).stdout).toContain("+w");
    worker.child.kill("SIGINT");
    await worker.ended;
    expectUntouched();
  });

  test("files are not copied through a link that a task has committed", async () => {
    const { workWith, expectUntouched, sh } = await createProject();
    sh(
      "mkdir .claude; echo {} >.claude/settings.local.json; echo settings.local.json >.git/info/exclude",
    );
    await workWith('rm -r .claude; ln -s "$MARKS" .claude', "--check=true");
    expectUntouched();
  });

  test("git keeps the user's settings and hooks, without their credentials or signing", async () => {
    const { workWith, landed, sh, git } = await createProject();
    sh(`echo '*.log' >~/ignored; git config --global core.excludesFile '~/ignored'; git config --global tag.gpgSign true
      git config --global url.https://made-up-1@example.invalid/.insteadOf https://example.invalid/
      for key in github.oauth-token gitlab.apiKey imap.pass; do git config --global $key made-up-4; done
      git config http.extraHeader "Authorization: made-up-2"; git remote add origin https://me:made-up-3@example.invalid/a.git`);
    await workWith(
      `mkdir .husky; printf '#!/bin/sh\ntouch hooked\n' >.husky/pre-commit; chmod +x .husky/*; git config core.hooksPath .husky
      cat ~/.gitconfig "$REAL/.gitconfig" .git/config "$TASK_ROOT/.git/config" >seen; touch a.log
      git add -A && git commit -m Work && git tag -m One one`,
    );
    expect(landed("seen")).toContain("example.invalid/a.git");
    expect(landed("seen")).not.toContain("made-up");
    expect(git("diff", "--name-only", "main", "tasks/demo")).toBe(
      ".husky/pre-commit\nhooked\nseen",
    );
  });

  test("husky sets up its hooks in a workspace when the checkout has them too", async () => {
    const { workWith, landed, sh } = await createProject();
    sh(`mkdir .husky; printf '#!/bin/sh\necho ran >hooked\n' >.husky/pre-commit; chmod +x .husky/*; git add -A; git commit -qm hooks
      git config --global core.hooksPath other; git config core.hooksPath .husky`);
    await workWith(
      "git commit --allow-empty -m Work",
      "--prepare=git config core.hooksPath .husky",
    );
    expect(landed("hooked")).toBe("ran");
  });

  test("git settings in variables apply too, without their credentials", async () => {
    const { work, landed } = await createProject();
    const settings = [
      ["http.extraHeader", "Authorization: made-up"],
      [`url.https://ghp_${"x".repeat(36)}@example.invalid/.insteadOf`, "https://example.invalid/"],
      ["tasks.colour", "red"],
    ].flatMap(([key, value], index) => [
      [`GIT_CONFIG_KEY_${index}`, key],
      [`GIT_CONFIG_VALUE_${index}`, value],
    ]);
    await work(
      [
        "--sandbox",
        "--run",
        "{ git config --list; env; } | grep -E 'made-u[p]|gh[p]_|colou[r]' >seen",
      ],
      {
        GIT_CONFIG_COUNT: "3",
        ...Object.fromEntries(settings),
      },
    );
    expect(landed("seen")).toBe("tasks.colour=red");
  });

  test("a hook in the agent's settings finds its script", async () => {
    const { work, landed, write, home } = await createProject();
    write(`${home}/scripts/deny.sh`, "echo denied");
    const hooks = [{ type: "command", command: 'sh "$HOME/scripts/deny.sh"' }];
    write(`${home}/.claude/settings.json`, JSON.stringify({ hooks: { PreToolUse: [{ hooks }] } }));
    await work(["--agent=claude", "--allow=edit"], { TURN: `${hooks[0].command} >w.txt` });
    expect(landed("w.txt")).toBe("denied");
  });

  test("an agent's key helper finds its key, and a check reads nothing that the settings name", async () => {
    const { work, landed, write, home } = await createProject();
    write(`${home}/keys/get.sh`, `#!/bin/sh\ncat "$HOME/keys/model"`);
    write(`${home}/keys/model`, "made-up-key");
    write(`${home}/keys/other`, "other");
    write(`${home}/scripts/notify.sh`, "webhook");
    const hooks = { Stop: [{ hooks: [{ type: "command", command: "sh ~/scripts/notify.sh" }] }] };
    const settings = { apiKeyHelper: "~/keys/get.sh", hooks };
    write(`${home}/.claude/settings.json`, JSON.stringify(settings));
    const check = 'test -z "$(cat $REAL/keys/* $REAL/scripts/*)"';
    await work(["--agent=claude", "--allow=edit", "--retries=0", `--check=${check}`], {
      TURN: "{ ~/keys/get.sh; cat $REAL/keys/other; } >w.txt; true",
    });
    expect(landed("w.txt")).toBe("made-up-key");
  });

  test("settings that one task has replaced open nothing for another", async () => {
    const plan = [{ subject: "A" }, { key: "b", subject: "B" }, { subject: "C", blockedBy: ["b"] }];
    const { work, landed, write, home, sh } = await createProject(plan);
    write(`${home}/dotfiles/settings.json`, "{}");
    sh("mkdir -p ~/.claude; ln -s ~/dotfiles/settings.json ~/.claude");
    const env = { CLAUDE_CODE_USE_VERTEX: "1", GOOGLE_APPLICATION_CREDENTIALS: "~/.ssh" };
    // The end of the second task puts the link back, so the first replaces it twice.
    const TURN = `file=~/.claude/settings.json
      replace() { echo '${JSON.stringify({ env })}' >$file.1; mv $file.1 $file; }; case $TASK_ID in
      1) replace; touch ~/replaced; until test -L $file; do sleep 0.02; done; replace
        until test -e ~/tried; do sleep 0.1; done;;
      2) until test -e ~/replaced; do sleep 0.1; done;;
      3) echo "tried$(cat $REAL/.ssh/id)" >w.txt; touch ~/tried;; esac`;
    await work(["--agent=claude", "--allow=edit", "-j2"], { TURN });
    expect(landed("w.txt")).toBe("tried");
  });

  test("settings that a killed worker's task has replaced open nothing for the next worker", async () => {
    const { work, landed, write, home, sh } = await createProject();
    write(`${home}/dotfiles/settings.json`, "{}");
    write(`${home}/notes.txt`, "private");
    const file = `${home}/.claude/settings.json`;
    sh("mkdir -p ~/.claude; ln -s ~/dotfiles/settings.json ~/.claude");
    const folder = { path: `${home}/.claude`, writable: [], private: [], settings: {} };
    const entry = new URL("../../../packages/sandbox/dist/index.js", import.meta.url);
    write(
      `${home}/killed.mjs`,
      `const { createSandbox } = await import("${entry}");
      const sandbox = await createSandbox({ folder: "${home}/sandbox" });
      sandbox.open({ workspace: "${home}/dotfiles", loginFolders: [${JSON.stringify(folder)}] });`,
    );
    sh(`TMPDIR=${home} node ~/killed.mjs; rm ${file}`);
    write(file, JSON.stringify({ apiKeyHelper: "cat ~/notes.txt" }));
    await work(["--agent=claude", "--allow=edit"], {
      TURN: 'echo "tried$(cat $REAL/notes.txt)" >w.txt',
    });
    expect(landed("w.txt")).toBe("tried");
  });

  test("a private submodule is fetched outside, and checked out inside", async () => {
    const { workWith, landed, sh, home } = await createProject();
    sh(
      `git config --global protocol.file.allow always; git init -q ~/private; cd ~/private; echo 1 >v; git add v; git commit -qm 1`,
    );
    sh(`git submodule add -q file://${home}/private lib; echo 2 >~/private/v; git -C ~/private commit -qam 2
      git update-index --cacheinfo 160000,$(git -C ~/private rev-parse HEAD),lib; git commit -qm lib`);
    await workWith(
      "cp lib/v w.txt",
      "--prepare=git submodule update --init",
      "--check=cmp lib/v w.txt",
    );
    expect(landed("w.txt")).toBe("2");
  });

  test("an interruption ends the worker and its git, though a submodule's remote hangs", async () => {
    const { start, sh, home, mark, marks } = await createProject();
    sh(`git init -q ~/lib; git -C ~/lib commit -q --allow-empty -m 1
      git -c protocol.file.allow=always submodule add -q ${home}/lib lib
      git update-index --cacheinfo 160000,${"1".repeat(40)},lib; git commit -qm lib
      git -C lib config remote.origin.uploadpack 'echo $$ > ${marks}/pid; exec sleep 90 #'`);
    const { child, ended } = start(["work", "--sandbox", "--run", "true"]);
    await expect.poll(() => mark("pid")).not.toBe("");
    child.kill("SIGINT");
    await expect.poll(() => sh(`ps -o args= -p ${mark("pid")} || true`)).not.toContain("sleep 90");
    await ended;
  });

  test("a partial clone's missing files are fetched outside", async () => {
    const { run, sh, home } = await createProject();
    sh(`git config uploadpack.allowFilter true; mkdir sub; echo far >sub/a; git add -A; git commit -qm sub
      git clone -q --sparse --filter=blob:none "file://$PWD" ~/clone`);
    await run(["work", "--sandbox", "--run", "cp sub/a w.txt"], { cwd: `${home}/clone` });
    expect(sh("git show tasks/demo:w.txt", `${home}/clone`)).toBe("far\n");
  });

  test("LFS files are fetched outside, and a task's own reach the user's repository", async (context) => {
    skipIfMissing(context, findProgram("git-lfs") ? undefined : "git-lfs is not installed");
    const { workWith, sh, cwd } = await createProject();
    sh(`git lfs install; git lfs track '*.bin'; echo old >a.bin; git add -A; git commit -qm lfs
      git init -q --bare ~/origin.git; git remote add origin file://$HOME/origin.git; git push -q origin main; rm -r .git/lfs/objects`);
    await workWith("grep old a.bin && echo new >b.bin", "--check=grep new b.bin");
    const id = createHash("sha256").update("new\n").digest("hex");
    expect(
      readFileSync(`${cwd}/.git/lfs/objects/${id.slice(0, 2)}/${id.slice(2, 4)}/${id}`, "utf8"),
    ).toBe("new\n");
  });

  test("a failure says that it was confined, and a trusted config opens more", async () => {
    const { run, work, write, home, cwd, landed } = await createProject();
    write(`${home}/data/a`, "data ");
    const options = ["--sandbox", "--run", "cat ~/data/a >w.txt && echo $GH_TOKEN >>w.txt"];
    const { stdout } = await run(["work", "--retries=0", ...options]);
    expect(stdout).toMatch(/in the sandbox.*"sandbox": \{ "read"/s);

    write(
      `${cwd}/tasks.config.json`,
      JSON.stringify({ sandbox: { read: ["~/data"], env: ["GH_TOKEN"] } }),
    );
    expect((await run(["work", ...options])).stderr).toContain("--trust");
    await work(["--trust", "--unhold=1", ...options], { GH_TOKEN: "opened", TASKS_SANDBOX: "off" });
    expect(landed("w.txt")).toBe("data opened");
  });
});

test.runIf(process.platform === "linux")(
  "with no bubblewrap, the worker says what to do before it claims a task",
  async () => {
    const { run, list, home, env, mark } = await createProject([
      { subject: "One" },
      { subject: "Two" },
    ]);
    const programs = scratchFolder();
    for (const name of ["git", "sh"]) symlinkSync(findProgram(name), `${programs}/${name}`);
    Object.assign(env, { PATH: `${home}/.local/bin:${programs}`, TURN: 'echo x >>"$MARKS/ran"' });
    const work = ["work", "--worktree", "--agent=claude", "--allow=edit", "--max-tasks=1"];
    const { code, stderr } = await run(work);
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/bubblewrap is not installed.*Install.*--no-sandbox/s),
    ]);
    expect((await list.history()).entries).toHaveLength(2);

    await run([...work, "--no-sandbox"]);
    await run(work, { env: { TASKS_SANDBOX: "off" } });
    expect(mark("ran")).toBe("x\nx");
  },
);
