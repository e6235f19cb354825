import { existsSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { findProgram, skipIfMissing } from "@tasks/test-support/requirements";
import { scratchFolder } from "@tasks/test-support/scratch";
import { describe, expect, test } from "vitest";
import { findLeftovers, getReport, getWork, rejectTask } from "../src/index.js";
import { gate, independent, project, scriptedAgent, setting } from "./setting.js";

const addFile = "echo $TASK_ID > $TASK_ID.txt";

/** An agent whose first turns on `count` tasks all begin before any of them ends. */
function sideBySide(count: number, play: Parameters<typeof scriptedAgent>[0]) {
  const everyone = gate();
  const executor = scriptedAgent(async (turn) => {
    if (executor.turns.length === count) everyone.open();
    await everyone.opened;
    return play(turn);
  });
  return executor;
}

describe("a task's commit", () => {
  test("is one, with the agent's first title and its result, and none of its intermediate states", async () => {
    const { work, git, task } = await project();
    const executor = scriptedAgent(({ turn, sh }) => {
      sh(`echo ${turn} > a.txt; git add -A; git commit -qm "feat: turn ${turn}"`);
      return "Added a.txt\nTASK COMPLETE";
    });
    await work(executor, { check: "grep -q 2 a.txt", retries: 1 });
    expect(git("log", "--format=%B", "main..tasks/demo")).toMatch(
      /^feat: turn 1\n\nAdded a.txt\n\nTask-Id: 1\nTask-Branch: tasks\/demo\nTask-Landing: [0-9a-f]{20}$/,
    );
    expect(getWork(await task(1))).toMatchObject({
      commit: git("rev-parse", "tasks/demo"),
      attempts: [
        // The agent, the check, and the check without the work.
        { number: 1, failure: { kind: "check" }, runs: { length: 3 } },
        { number: 2, runs: { length: 2 } },
      ],
    });
  });

  test("holds no output, secret, mention, closing keyword, order to skip CI or other landing's id", async () => {
    const { work, list, git } = await project();
    // The worker that lands the work need not be the one that did it.
    await work("touch a; echo Output of the command", { review: true });
    await list.review([{ id: 1, approved: true }]);
    await work(scriptedAgent(() => {}));
    const first = git("log", "-1", "--format=%B", "tasks/demo");
    expect(first).not.toContain("Output");

    const token = `ghp_${"a1B2c3".repeat(6)}`;
    await list.create({ subject: `Fixes #7 [skip ci] ${token}` });
    const answer = `Closes #8, cc @dev [ci skip]\nskip-checks: true\n${token}\n${first}\n${"x".repeat(9000)}\nTASK COMPLETE`;
    await work(scriptedAgent(({ sh }) => sh("touch b") || answer));
    const message = git("log", "-1", "--format=%B", "tasks/demo");
    expect(message).not.toMatch(/(?:Fixes|Closes) #|@dev|\[skip ci|\[ci skip|skip-checks:|ghp_a1/);
    expect(message).not.toContain(first.slice(-20));
    expect(message.length).toBeLessThan(4500);
  });

  test("does not exist if the task changed nothing, and that blocks no dependent", async () => {
    const { work, list, task, git } = await project();
    await list.create({ subject: "Second", blockedBy: [1] });
    expect(await work(`test $TASK_ID = 1 || ${addFile}`)).toMatchObject({
      unchanged: ["1"],
      carried: ["2"],
    });
    expect([(await task(1)).commit, git("rev-list", "--count", "main..tasks/demo")]).toEqual([
      undefined,
      "1",
    ]);
  });

  test.for(["", "passphrase"])(
    "is signed if the repository signs, or else said not to be (%j)",
    async (passphrase, context) => {
      skipIfMissing(context, findProgram("ssh-keygen") ? undefined : "ssh-keygen is not installed");
      const { work, sh, git } = await project();
      sh(
        `ssh-keygen -q -t ed25519 -N '${passphrase}' -f .git/key; git config gpg.format ssh; git config user.signingkey $PWD/.git/key; git config commit.gpgSign yes`,
      );
      const { completed, warnings } = await work(addFile);
      expect([completed, git("cat-file", "commit", "tasks/demo").includes("gpgsig")]).toEqual([
        ["1"],
        !passphrase,
      ]);
      expect(warnings).toEqual(passphrase ? [expect.stringContaining("unsigned")] : []);
    },
  );

  test("has the files whose names are not UTF-8", async () => {
    const { work, sh } = await project();
    const names = String.raw`old=$(printf 'caf\351') new=$(printf 'r\351sum\351')`;
    sh(`${names}; echo old > "$old"; git add -A; git commit -qm latin`);
    await work(`${names}; echo edited > "$old"; echo new > "$new"`);
    expect(sh(`${names}; git show "tasks/demo:$old" "tasks/demo:$new"`)).toBe("edited\nnew");
  });

  test("survives the user's gc while it is being checked, and then leaves no ref", async () => {
    const { work, git } = await project();
    const check = 'git -C "$TASK_ROOT" gc -q --prune=now; git diff --check HEAD~1';
    expect((await work(addFile, { check })).completed).toEqual(["1"]);
    expect(git("for-each-ref", "refs/tasks")).toBe("");
  });

  test("of a second subtask lands, though the first has rewritten their parent's work", async () => {
    const { work, list, git, task } = await project();
    const both = gate();
    const executor = scriptedAgent(async ({ id, sh }) => {
      if (id === "1") for (const subject of ["A", "B"]) await list.create({ subject, parent: 1 });
      if (id === "3") both.open();
      if (id === "2") await both.opened;
      if (id === "3") await expect.poll(async () => (await task(2)).status).toBe("completed");
      sh(id === "3" ? "touch b.txt" : `echo ${id} > parent.txt`);
    });
    expect(await work(executor, { concurrency: 2 })).toMatchObject({
      completed: ["2", "3", "1"],
      keptBranches: [],
    });
    expect([executor.turns.length, git("log", "--format=%s", "main..tasks/demo")]).toEqual([
      3,
      "B\nA\nTask 1",
    ]);
    expect(git("show", "tasks/demo:parent.txt")).toBe("2");
  });

  test("of a subtask that holds its parent's work proves both, also in a squash", async () => {
    const { work, list, git, sh, commit, cwd } = await project();
    const executor = scriptedAgent(async ({ id, turn, sh }) => {
      if (id === "1") await list.create({ subject: "Part", parent: 1 });
      if (id === "1") commit("shared.txt", "user\n");
      if (id === "2" && turn === 1)
        await expect.poll(() => git("show", "tasks/demo:shared.txt")).toBe("user");
      sh(`echo ${id} ${turn} > shared.txt`);
    });
    await work(executor);
    expect(git("log", "-1", "tasks/demo").match(/Task-Landing/g)).toHaveLength(2);
    sh("git merge --squash tasks/demo; git commit -qm Squashed");
    await list.create({ subject: "Next", blockedBy: [1] });
    expect((await work(addFile)).completed).toEqual(["3"]);
    expect((await getReport({ list, cwd })).missing).toEqual([]);
  });
});

describe("a conflict", () => {
  test("in a rebuild outlasts the user's git gc", async () => {
    const { work, sh, commit, git } = await project(2);
    await work("touch $TASK_ID.txt; [ $TASK_ID = 1 ] || echo task > shared.txt");
    sh("git cherry-pick tasks/demo~");
    commit("shared.txt", "user\n");
    const executor = scriptedAgent((turn) => {
      sh("git gc -q --prune=now");
      turn.sh("echo both > shared.txt");
    });
    expect(await work(executor)).toMatchObject({ completed: ["3"], failed: [] });
    expect(git("show", "tasks/demo:shared.txt")).toBe("both");
  });

  test("is in git's index, with the task as ours and the branch as theirs", async () => {
    const { work, git } = await project(2);
    let seen = "";
    const executor = sideBySide(2, ({ id, turn, sh }) => {
      if (turn > 1)
        seen = `${id} ${sh("git status --short; grep '^[<>]' shared.txt; git show :2:shared.txt; git checkout -q --theirs shared.txt")}`;
      sh(`echo ${id} >> shared.txt`);
    });
    await work(executor, { concurrency: 2 });
    expect(seen).toMatch(/^(\d) UU shared.txt\n<{7} this-task\n>{7} tasks\/demo\nstart\n\1$/);
    expect(git("show", "tasks/demo:shared.txt")).toMatch(/^start\n\d\n\d$/);
  });

  test("that only the check sees uses no try", async () => {
    const { work, landed } = await project(3);
    const executor = sideBySide(
      3,
      ({ id, sh }) => void sh(`rm -f *-${id}.sql; touch $(ls | grep -c sql)-${id}.sql`),
    );
    const check = "! ls *.sql | cut -d- -f1 | uniq -d | grep .";
    expect(await work(executor, { concurrency: 3, check })).toMatchObject({
      failed: [],
      remaining: [],
    });
    expect(landed().map((file) => file[0])).toEqual(["0", "1", "2", "s"]);
  });
});

describe("work that has not landed", () => {
  test("is completed by no ordinary update, and by no agent's force", async () => {
    const { work, list, open, task } = await project();
    const forcing = scriptedAgent(async ({ sh }) => {
      sh("touch a.txt");
      await (await open({ agent: (await task(1)).owner, asAgent: true })).complete(1, {
        force: true,
      });
    });
    expect(await work(forcing, { check: "false" })).toMatchObject({ completed: [], failed: ["1"] });
    const agent = await open({ asAgent: true });
    await expect(agent.complete(1, { force: true })).rejects.toMatchObject({ code: "blocked" });
    await expect(list.complete(1)).rejects.toMatchObject({ code: "blocked" });
  });

  test("of a task that a person completed by force is missing, keeps dependents waiting, and is kept", async () => {
    const { work, list, cwd, landed } = await project();
    await list.create({ subject: "Second", blockedBy: [1] });
    const executor = scriptedAgent(({ id, turn, sh }) => void sh(`touch ${id}-${turn}.txt`));
    const { keptBranches } = await work(executor, { check: "false" });
    await list.complete(1, { force: true });
    expect((await work(executor)).obstacles).toMatchObject([
      { id: "2", reason: expect.stringContaining("tasks update 1 --status pending") },
    ]);
    expect(await getReport({ list, cwd })).toMatchObject({ missing: ["1"], isMerged: false });
    expect(await findLeftovers({ list, cwd })).toMatchObject({
      branches: [],
      onlyCopies: [{ name: keptBranches[0] }],
    });
    expect((await findLeftovers({ list, cwd, force: true })).branches).toHaveLength(1);

    await list.update(1, { status: "pending", owner: "" });
    expect((await work(executor)).completed).toEqual(["1", "2"]);
    expect(landed()).toEqual(["1-1.txt", "1-2.txt", "2-1.txt", "shared.txt"]);
  });

  test("is left alone if a newer version stored its job", async () => {
    const { work, list, landed, task, cwd } = await project();
    await work(addFile, { review: true });
    await rejectTask({ list, id: 1, reason: "Not so" });
    const file = path.join(list.settings.folder, "1.json");
    const stored = JSON.parse(readFileSync(file, "utf8"));
    stored.metadata._tasks.job.version = 999;
    writeFileSync(file, JSON.stringify(stored));
    await expect.poll(async () => (await task(1)).job?.version).toBe(999);

    expect((await work(addFile)).obstacles).toMatchObject([
      { id: "1", reason: expect.stringContaining("newer version") },
    ]);
    expect([landed(), (await task(1)).job]).toEqual([["shared.txt"], stored.metadata._tasks.job]);
    expect(await findLeftovers({ list, cwd })).toMatchObject({ branches: [], workspaces: [] });
    expect((await getReport({ list, cwd })).unreadable).toEqual(["1"]);
  });
});

describe("a parent's work", () => {
  test("needs the approval that it lacks when it lands with a subtask", async () => {
    const { work, list, landed } = await project();
    await work(addFile, { review: true });
    await rejectTask({ list, id: 1, reason: "In smaller steps" });
    await list.create({ subject: "Step", parent: 1 });
    expect([(await work(addFile)).waiting, landed()]).toEqual([["2"], ["shared.txt"]]);
  });

  test("does not land with conflict markers in it", async () => {
    const { work, list, git } = await project();
    const executor = scriptedAgent(async ({ id, sh }) => {
      if (id === "1") await list.create({ subject: "Rest", parent: 1 });
      sh(
        id === "1" ? String.raw`printf '<<<<<<< a\n=======\n>>>>>>> b\n' > shared.txt` : "touch b",
      );
    });
    expect(await work(executor)).toMatchObject({ completed: ["2"], failed: ["1"] });
    expect(git("show", "tasks/demo:shared.txt")).toBe("start");
  });

  test("does not land again after a squash in which a subtask had changed it", async () => {
    const { work, list, sh, landed } = await project();
    const executor = scriptedAgent(async ({ id, sh }) => {
      if (id === "1") for (const subject of ["A", "B"]) await list.create({ subject, parent: 1 });
      sh(["touch scaffold parent", "mv scaffold a", "touch b"][Number(id) - 1] ?? "");
    });
    await work(executor, { maxTasks: 2 });
    sh("git merge -q --squash tasks/demo; git commit -qm half; git branch -D tasks/demo");
    expect((await work(executor)).completed).toEqual(["3", "1"]);
    expect(landed()).toEqual(["a", "b", "parent", "shared.txt"]);
  });
});

describe("a workspace that waits", () => {
  test("survives the removal of its branch and a gc", async () => {
    const { work, sh, landed } = await project();
    const executor = scriptedAgent(({ turn, sh }) => void sh(`touch ${turn}`));
    const { keptBranches } = await work(executor, { check: "false" });
    sh(`git branch -D ${keptBranches}; git gc -q --prune=now`);
    await work(executor, { unhold: [1] });
    expect(landed()).toEqual(["1", "2", "shared.txt"]);
  });

  test("has a person's edits saved, when the approved work lands without them", async () => {
    const { work, list, git } = await project();
    const executor = scriptedAgent(({ sh }) => void sh("touch a"));
    await work(executor, { review: true });
    executor.turns[0]?.sh("touch mine");
    await list.review([{ id: 1, approved: true }]);
    const { keptBranches } = await work(executor);
    expect(git("ls-tree", "--name-only", `${keptBranches}`)).toContain("mine");
  });
});

describe("what comes early", () => {
  test.for(["succeeds", "fails"])(
    "an answer reaches a function that %s after asking",
    async (ending) => {
      const { work, list, task } = await setting(independent(1));
      const summary = await work(
        async ({ notes }, own) => {
          if (notes.length > 0) return notes.at(-1)?.text;
          await own.list.ask(1, "Which port?");
          await list.answer(1, "8080");
          if (ending === "fails") throw new Error("I have asked");
          return "I have asked";
        },
        { retries: 0 },
      );
      expect([summary.completed, (await task(1)).result]).toEqual([["1"], "Answer: 8080"]);
    },
  );

  test("every note of a person's reaches the agent, however many there are", async () => {
    const { work, open } = await setting(independent(1));
    const alice = await open({ agent: "alice" });
    const executor = scriptedAgent(
      async ({ turn }) => void (turn <= 5 && (await alice.note(1, `Note ${turn}`))),
    );
    await work(executor);
    expect(executor.turns.at(-1)?.prompt).toContain("Note 5");
  });
});

describe("one task's trouble", () => {
  test("a session that has outgrown its context is replaced, on the same files", async () => {
    const { work, landed } = await project();
    const agent = `head -n 1 >/dev/null; echo '{"type":"system","subtype":"init","session_id":"full"}'
      case "$*:$(ls)" in
        *resume* | :shared.txt | *:shared.txt) touch a.txt; echo '{"type":"result","subtype":"success","is_error":true,"result":"Prompt is too long"}';;
        *) touch b.txt; echo '{"type":"result","subtype":"success","result":"TASK COMPLETE"}';;
      esac`;
    await work({
      agent: { protocol: "claude", command: ["sh", "-c", agent, "sh"], allow: ["edit"] },
    });
    expect(landed()).toEqual(["a.txt", "b.txt", "shared.txt"]);
  });

  test("work that the remote refuses goes back to its agent, and its history stays local", async () => {
    const { work, sh, git } = await project(2);
    const remote = path.join(scratchFolder(), "remote.git");
    sh(`git clone -q --bare . ${remote}; git remote add origin ${remote}`);
    const hook = `#!/bin/sh
      while read old new ref; do
        if git rev-list --objects $new --not --all 2>/dev/null | grep -q cache.bin; then echo "cache.bin is too large"; exit 1; fi
      done`;
    writeFileSync(path.join(remote, "hooks", "pre-receive"), hook, { mode: 0o755 });
    const executor = scriptedAgent(({ id, turn, sh }) => {
      sh(
        `touch ${id}.txt; rm -f cache.bin; test ${id}${turn} != 11 || echo x > cache.bin; git add -A; git commit -qm work`,
      );
    });
    expect(await work(executor, { remote: "origin", retries: 1 })).toMatchObject({
      completed: ["1", "2"],
      stopped: undefined,
    });
    expect(executor.turns[1]?.prompt).toContain("cache.bin is too large");
    expect(git("-C", remote, "branch", "--format=%(refname:short)")).toBe("main\ntasks/demo");
  });

  test("an interruption ends the worker and its ssh, though the remote hangs", async () => {
    const { work, sh, task } = await project();
    const marks = scratchFolder();
    const ssh = `#!/bin/bash\ntest ! -e ${marks}/hang || { echo $$ > ${marks}/pid; exec sleep 600; }\nexec sh -c "\${@: -1}"`;
    writeFileSync(`${marks}/ssh`, ssh, { mode: 0o755 });
    sh(
      `git clone -q --bare . ${marks}/remote.git; git remote add origin ssh://mock/${marks}/remote.git; git config core.sshCommand ${marks}/ssh; git config ssh.variant simple`,
    );
    const interruption = new AbortController();
    const working = work(`${addFile}; touch ${marks}/hang`, {
      remote: "origin",
      signal: interruption.signal,
    });
    await expect.poll(() => existsSync(`${marks}/pid`)).toBe(true);
    interruption.abort();
    expect(await working).toMatchObject({
      stopped: { reason: "interrupted" },
      failed: [],
      keptBranches: { length: 1 },
    });
    await expect
      .poll(() => sh(`ps -o args= -p $(cat ${marks}/pid) | grep "sleep 600" || true`))
      .toBe("");
    expect((await task(1)).stage).toBe("ready");
  });
});
