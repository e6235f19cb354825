import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout } from "node:timers/promises";
import { scratchFolder } from "@tasks/test-support/scratch";
import { describe, expect, test } from "vitest";
import { approveTasks, diffTask, getReport, rejectTask } from "../src/index.js";
import { formatPullBody } from "../src/pull-request/description.js";
import { PublicText } from "../src/pull-request/public-text.js";
import { AgentStatus } from "../src/runs/agent-status.js";
import { githubToken, privateKey } from "./made-up-secrets.js";
import { gate, project, scriptedAgent } from "./setting.js";

const check = "sh verify.sh";
const sayTwo = "sed -i s/one/two/ a.txt tests/a.sh";
const isReview = (prompt) => prompt.includes("REVIEW: APPROVE");

/** A project whose check runs each test through a script. */
async function tested(count = 1) {
  const here = await project(count);
  here.sh(`mkdir tests; echo one > a.txt; echo 'grep -q one a.txt' > tests/a.sh; echo true > tests/b.sh
    echo 'for t in tests/*.sh; do sh $t || { echo "$t failed"; exit 1; }; done' > verify.sh
    git add -A; git commit -qm tests`);
  return { ...here, work: (executor, options = {}) => here.work(executor, { check, ...options }) };
}

/** An agent that runs the next script at each turn, and gives the next answer at each review. */
function agent(scripts, answers = []) {
  const reviews = [];
  const executor = scriptedAgent(({ prompt, sh }) => {
    if (!isReview(prompt)) return void sh(scripts.shift() ?? "true");
    reviews.push(prompt);
    sh("echo reviewer > a.txt");
    return answers.shift() ?? "Hard to say";
  });
  return { ...executor, reviews };
}

function addRemote({ git }) {
  const folder = path.join(scratchFolder(), "remote.git");
  git("clone", "--quiet", "--bare", ".", folder);
  git("remote", "add", "origin", folder);
  return (...args) => git("-C", folder, ...args);
}

describe("work that passes the earlier tests", () => {
  test.for([
    ["a new test costs no second check", "echo true > tests/c.sh", []],
    ["a longer test costs one, and no turn", "echo true >> tests/a.sh", ["guard"]],
  ])("%s", async ([, script, extra]) => {
    const { work, task } = await tested();
    const executor = agent([script]);
    expect(await work(executor)).toMatchObject({ completed: ["1"], testChanges: [] });
    expect((await task(1)).attempts.map(({ step }) => step)).toEqual([
      "execute",
      ...extra,
      "check",
    ]);
    expect(executor.turns[0].prompt).toContain("Do not weaken");
  });

  test("a fix to the program that a failing test runs is no change to the tests", async () => {
    const { work, sh } = await tested();
    sh("echo false > app.sh; echo 'sh app.sh' > tests/b.sh; git add -A; git commit -qm red");
    expect(await work(agent(["echo true > app.sh"]))).toMatchObject({
      completed: ["1"],
      testChanges: [],
    });
  });

  test("lands, and a deleted test or a changed script is named", async () => {
    const { work } = await tested();
    const { completed, testChanges } = await work(
      agent(["rm tests/b.sh; echo 'exit 0' > verify.sh; echo : >> tests/a.sh"]),
    );
    const files = [
      { path: "tests/b.sh", change: "deleted" },
      { path: "verify.sh", change: "modified" },
    ];
    expect([completed, testChanges]).toMatchObject([["1"], [{ files, earlierTests: "passed" }]]);
  });
});

describe("work that fails the earlier tests", () => {
  test.for([
    ["deletes the failing test", ["echo broken > a.txt", "rm tests/a.sh"], "tests/a.sh"],
    ["edits the check's script", ["echo broken > a.txt; echo 'exit 0' > verify.sh"], "verify.sh"],
  ])("waits for a person if it %s and the reviewer gives no verdict", async ([, scripts, file]) => {
    const { work, list, cwd, task, git } = await tested();
    const executor = agent([...scripts]);
    expect(await work(executor, { retries: 1 })).toMatchObject({ completed: [], waiting: ["1"] });
    expect((await task(1)).hold).toContain(`changes ${file}, and the earlier tests fail`);
    expect((await getReport({ list, cwd })).testChanges).toMatchObject([
      { files: [{ path: file }] },
    ]);

    // Neither lifting the hold nor a worker with a command and no check is an approval.
    await list.update(1, { hold: "" });
    expect(await work("true", { check: undefined })).toMatchObject({ waiting: ["1"] });
    await approveTasks({ list, ids: [1], cwd });
    expect((await work(executor)).testChanges).toMatchObject([{ approvedBy: "person" }]);
    expect([git("show", "tasks/demo:a.txt"), executor.reviews.length]).toEqual(["broken", 1]);
  });

  test("lands when a new session approves, and is named with its reason everywhere", async () => {
    const { work, list, cwd, task, git } = await tested();
    const executor = agent([sayTwo], [`As asked, @bob. ${githubToken()}\nREVIEW: APPROVE`]);
    const { completed, testChanges } = await work(executor);
    const reason =
      "The earlier tests fail. A reviewer approved the work. The reviewer said: As asked, @bob. [redacted GitHub token]";
    expect([completed, testChanges]).toMatchObject([["1"], [{ id: "1", reason }]]);
    expect(executor.reviews).toEqual([
      expect.stringMatching(
        /Task 1.*<test-diff>diff --git a\/tests\/a.sh.*\+grep -q two.*<failure>.*tests\/a.sh failed/s,
      ),
    ]);
    expect(git("show", "tasks/demo:a.txt")).toBe("two");
    expect((await getReport({ list, cwd })).testChanges).toEqual(testChanges);
    const text = new PublicText(list, cwd);
    expect(await formatPullBody({ carried: [await task(1)] }, text, "")).toContain(
      `\`modified tests/a.sh\`\n  \`${reason.replace("@", "@\u2060")}\``,
    );
  });

  test("an objection is a repair, and work that then passes them needs no review", async () => {
    const { work } = await tested();
    const executor = agent(
      [sayTwo, "sed -i s/two/one/ a.txt tests/a.sh; touch new"],
      ["Keep the test\nREVIEW: REJECT"],
    );
    expect(await work(executor)).toMatchObject({ completed: ["1"], testChanges: [] });
    expect([executor.turns[2].prompt, executor.reviews.length]).toEqual([
      expect.stringContaining("Keep the test"),
      1,
    ]);
  });

  test("no reviewer is asked about work that fails its own tests too", async () => {
    const { work } = await tested();
    const executor = agent([`${sayTwo}; echo three > a.txt`]);
    expect((await work(executor)).failures).toMatchObject([{ kind: "check" }]);
    expect(executor.reviews).toEqual([]);
  });

  test("`reviewer` decides, in its one review", async () => {
    const { work } = await tested();
    const [executor, reviewer] = [agent([sayTwo]), agent([], ["REVIEW: APPROVE"])];
    expect((await work(executor, { reviewer })).completed).toEqual(["1"]);
    expect([executor.reviews, reviewer.reviews]).toEqual([
      [],
      [expect.stringContaining("<test-diff>")],
    ]);
  });

  test("`ask` waits for a person even after an agent approves, and `report` never waits", async () => {
    const { work, list } = await tested();
    const [executor, reviewer] = [
      agent([sayTwo, "touch more"]),
      agent([], ["REVIEW: APPROVE", "REVIEW: APPROVE"]),
    ];
    expect((await work(executor, { testChanges: "ask", reviewer })).waiting).toEqual(["1"]);
    await rejectTask({ list, id: 1, reason: "Add more" });
    const { completed, testChanges } = await work(executor, { testChanges: "report", reviewer });
    expect([completed, testChanges[0].earlierTests, executor.reviews]).toEqual([
      ["1"],
      "failed",
      [],
    ]);
  });

  test("a command's work is only reported, without its output", async () => {
    const { work } = await tested();
    const { completed, testChanges } = await work(`${sayTwo}; echo output`, {
      check: ["sh", "verify.sh"],
    });
    const reason = "The earlier tests fail. Nobody has approved the change.";
    expect([completed, testChanges]).toMatchObject([["1"], [{ reason }]]);
  });

  test("`protect` covers a file that the check only reads", async () => {
    const { work, commit } = await tested();
    commit("price.out", "one\n");
    const options = { check: "diff a.txt price.out", protect: ["*.out"] };
    expect((await work(agent(["echo two | tee a.txt price.out"]), options)).waiting).toEqual(["1"]);
  });

  test.for([
    ["the expected output", "echo two > expected.txt"],
    ["the script that runs it", "echo true > verify.sh"],
  ])("a program that the check runs is still judged when %s changes too", async ([, edit]) => {
    const { work, sh } = await tested();
    sh(`echo 'echo one' > app.sh; echo one > expected.txt
      echo 'sh app.sh | diff - expected.txt' > verify.sh; git add -A; git commit -qm app`);
    expect((await work(agent([`echo 'echo two' > app.sh; ${edit}`]))).waiting).toEqual(["1"]);
  });

  test.for([
    [
      "that the check sources",
      ". ./app.sh > out; diff out expected.txt",
      "echo two > expected.txt",
    ],
    ["that runs beside the script", "sh app.sh > out; sh verify.sh", "echo true > verify.sh"],
  ])("so is a program %s", async ([, check, edit]) => {
    const { work, sh } = await tested();
    sh(`echo 'echo one' > app.sh; echo one > expected.txt
      echo 'diff out expected.txt' > verify.sh; git add -A; git commit -qm app`);
    const executor = agent([`echo 'echo two' > app.sh; ${edit}`]);
    expect((await work(executor, { check })).waiting).toEqual(["1"]);
  });

  test("a parent agent's change needs a verdict, even if a command does its subtask", async () => {
    const { work, list } = await tested();
    const parent = scriptedAgent(async ({ sh }) => {
      sh(sayTwo);
      await list.create({ subject: "Part", parent: 1 });
    });
    await work(parent, { maxTasks: 1 });
    expect(await work("touch part")).toMatchObject({ completed: [], waiting: ["2"] });
  });

  test("they include the tests that have landed since the task began", async () => {
    const { work } = await tested(2);
    const [started, landed] = [gate(), gate()];
    const executor = scriptedAgent(async ({ id, prompt, sh }) => {
      if (isReview(prompt)) return "Hard to say";
      if (id === "1") await started.opened;
      if (id === "1") return void sh("echo 'grep -q start shared.txt' > tests/c.sh");
      started.open();
      await landed.opened;
      sh("echo broken > shared.txt; echo 'sh tests/a.sh' > verify.sh");
    });
    const onEvent = ({ kind }) => kind === "completed" && landed.open();
    expect(await work(executor, { concurrency: 2, onEvent })).toMatchObject({
      completed: ["1"],
      waiting: ["2"],
    });
  });

  test.for([
    ["broken", { completed: ["1"], waiting: ["2"] }],
    ["start again", { completed: ["1", "2"], testChanges: [{ earlierTests: "passed" }] }],
  ])("and those that land while it waits in the queue: %s", async ([text, summary]) => {
    const { work } = await tested(2);
    const guarded = gate();
    const executor = scriptedAgent(async ({ id, prompt, sh }) => {
      if (isReview(prompt)) return "Hard to say";
      if (id === "2") return void sh(`echo ${text} > shared.txt; echo true > verify.sh`);
      await guarded.opened;
      sh("echo 'grep -q start shared.txt' > tests/c.sh");
    });
    // The earlier tests of the second task end only once the first is in the queue, ahead of it.
    const queued = path.join(scratchFolder(), "queued");
    const onEvent = ({ step }) => {
      if (step === "guard") guarded.open();
      if (step === "merge") writeFileSync(queued, "");
    };
    const options = { check: `until test -e ${queued}; do sleep 0.05; done; ${check}`, onEvent };
    expect(await work(executor, { concurrency: 2, ...options })).toMatchObject(summary);
  });
});

test("what a merge of the base brings is the user's, not the task's", async () => {
  const { work, sh } = await tested();
  await work("echo task > shared.txt");
  sh(
    `echo user > shared.txt; ${sayTwo}; echo ${githubToken()} > key; git add -A; git commit -qm mine`,
  );
  const executor = agent(["echo both > shared.txt"]);
  expect(await work(executor)).toMatchObject({ completed: ["2"], testChanges: [] });
});

describe("a conflict's resolution in a rebuild of the branch", () => {
  const resolve = "for f in $(git diff --name-only --diff-filter=U); do echo both > $f; done";
  const weaken = `${resolve}; echo broken > a.txt; echo true > tests/a.sh`;

  /** Each task's commit conflicts with the rewritten base. */
  async function rewritten(count: number) {
    const here = await tested(count);
    await here.work("echo task > $TASK_ID.txt");
    here.sh("echo user | tee 1.txt 2.txt; git add -A; git commit -q --amend -m rewritten");
    return here;
  }

  test.for([
    ["stays in the files", "true", []],
    ["is then removed", "rm key.txt", ["2"]],
  ])("lands no secret that %s", async ([, repair, completed]) => {
    const { work, git } = await rewritten(1);
    const executor = agent([`${resolve}; echo ${githubToken()} > key.txt`, repair]);
    const summary = await work(executor, { retries: 1 });
    expect(git("log", "--format=%s", "tasks/demo", "--", "key.txt")).toBe("");
    expect(summary.completed).toEqual(completed);
  });

  test.for([1, 2])("lands no rejected change to the tests, with %i to replay", async (count) => {
    const { work, git } = await rewritten(count);
    const executor = agent([weaken, resolve], Array(4).fill("Keep the test\nREVIEW: REJECT"));
    const { completed } = await work(executor);
    expect([git("show", "tasks/demo:a.txt"), completed]).toEqual(["one", []]);
  });

  test("is judged together with a repair of the check", async () => {
    const { work, landed } = await rewritten(1);
    const replace = `${resolve}; rm tests/a.sh; echo 'grep -q two a.txt' > tests/c.sh`;
    const summary = await work(agent([replace, "echo two > a.txt"]), { retries: 1 });
    expect(summary).toMatchObject({ waiting: ["2"], testChanges: [{ earlierTests: "failed" }] });
    expect(landed()).toContain("tests/a.sh");
  });

  test("is judged even if the last step changes nothing", async () => {
    const { work } = await rewritten(1);
    const flag = path.join(scratchFolder(), "flag");
    const executor = agent([weaken, `touch ${flag}`]);
    const summary = await work(executor, { retries: 1, check: `test -e ${flag} && ${check}` });
    expect([summary.waiting, executor.reviews.length]).toEqual([["2"], 1]);
  });

  test("is shown to a person with every step, and without the commits that git replayed", async () => {
    const { work, list, sh } = await tested(3);
    await work("echo task > $TASK_ID.txt");
    sh("echo user | tee 1.txt 3.txt; git add -A; git commit -q --amend -m rewritten");
    const scripts = [
      `${resolve}; touch extra`,
      `${resolve}; echo broken > a.txt`,
      "echo one > a.txt",
    ];
    await work(agent(scripts), { retries: 1, review: true });
    const { files } = await diffTask({ list, id: 4 });
    expect(files.map((file) => file.path)).toEqual(["1.txt", "3.txt", "extra"]);
  });

  test.for([
    ["deleted", "rm tests/c.sh"],
    ["weakened", "echo true > tests/c.sh"],
  ])("is judged if the replayed task's own test is %s", async ([, script]) => {
    const { work, sh, git } = await tested();
    await work("echo task > 1.txt; echo 'grep -q task 1.txt' > tests/c.sh");
    sh("echo user > 1.txt; git add -A; git commit -q --amend -m rewritten");
    const summary = await work(agent([`git checkout --theirs 1.txt; ${script}`]));
    expect(summary).toMatchObject({ waiting: ["2"], testChanges: [{ earlierTests: "failed" }] });
    expect(git("show", "tasks/demo:tests/c.sh")).toContain("task");
  });

  test("needs no verdict for a change to the tests that has landed before", async () => {
    const { work, sh } = await tested();
    await work(`echo task > 1.txt; ${sayTwo}`);
    sh("echo user > 1.txt; git add -A; git commit -q --amend -m rewritten");
    expect(await work(agent([resolve]))).toMatchObject({ completed: ["2"], testChanges: [] });
  });

  test("needs a new approval after more steps, even if the last is as it was", async () => {
    const { work, list, landed } = await rewritten(2);
    const flag = path.join(scratchFolder(), "flag");
    const options = { retries: 2, review: true, check: `test ! -e ${flag} && ${check}` };
    await work(agent([resolve, "git checkout --theirs 2.txt"]), options);
    await approveTasks({ list, ids: [3] });
    writeFileSync(flag, "");
    // Another command makes the check run again.
    const again = { ...options, check: `${options.check} && true` };
    const summary = await work(agent([`${weaken}; touch extra`, `rm ${flag}`]), again);
    expect([summary.waiting, landed().includes("extra")]).toEqual([["3"], false]);
  });

  test("is judged even if the agent resets the commit that a repair starts from", async () => {
    const { work } = await rewritten(1);
    const flag = path.join(scratchFolder(), "flag");
    const executor = agent([weaken, `git reset -q --hard HEAD^; touch ${flag}`]);
    const summary = await work(executor, { retries: 1, check: `test -e ${flag} && ${check}` });
    expect(summary.waiting).toEqual(["2"]);
  });

  test("needs one approval for such a change, however many commits follow", async () => {
    const { work, git } = await rewritten(2);
    const executor = agent([weaken, resolve], ["REVIEW: APPROVE"]);
    expect(await work(executor)).toMatchObject({ completed: ["3"] });
    expect([git("show", "tasks/demo:2.txt"), executor.reviews.length]).toEqual(["both", 1]);
  });
});

describe("secrets", () => {
  test("a key goes back as a repair that names it, and reaches neither the branch nor the remote", async () => {
    const here = await project();
    const remote = addRemote(here);
    const key = privateKey();
    const executor = agent([
      `echo '${key}' > deploy_key; touch a; git add -A; git commit -qm wip`,
      "rm deploy_key",
    ]);
    const pushed = [];
    const onEvent = ({ kind }) =>
      kind === "retrying" && pushed.push(remote("log", "--all", "--format=%s", "--", "deploy_key"));
    expect(
      (await here.work(executor, { remote: "origin", retries: 1, onEvent })).completed,
    ).toEqual(["1"]);
    expect(executor.turns[1].prompt).toContain("deploy_key:1 (private key)");
    expect(JSON.stringify(await here.task(1))).not.toContain(key.split("\n")[1]);
    expect([...pushed, remote("log", "--all", "--format=%s", "--", "deploy_key")]).toEqual([
      "",
      "",
    ]);
  });

  test("a file that the check refused and the agent removed is in no history on the remote", async () => {
    const here = await project();
    const remote = addRemote(here);
    const options = { remote: "origin", retries: 1, check: "! test -e .env" };
    expect((await here.work(agent(["touch .env a", "rm .env"]), options)).completed).toEqual(["1"]);
    expect(remote("log", "--all", "--full-history", "--", ".env")).toBe("");
  });

  test("`allowSecrets` lets a fixture land", async () => {
    const { work } = await project();
    const command = `echo ${githubToken()} > fixture.txt`;
    expect((await work(command)).failures).toMatchObject([{ kind: "content" }]);
    expect((await work(command, { unhold: [1], allowSecrets: ["fixture.*"] })).completed).toEqual([
      "1",
    ]);
  });

  test("a parent's secret that its subtask removes is in no commit that lands", async () => {
    const { work, list, git, landed } = await project();
    const executor = scriptedAgent(async ({ id, sh }) => {
      if (id === "2") return void sh("rm key");
      sh(`echo ${githubToken()} > key; touch parent`);
      await list.create({ subject: "Part", parent: 1 });
    });
    expect((await work(executor)).completed).toEqual(["2", "1"]);
    expect([landed(), git("log", "tasks/demo", "--", "key")]).toEqual([
      ["parent", "shared.txt"],
      "",
    ]);
  });
});

test("a workspace can fetch from the user's remotes, and cannot push to them", async () => {
  const here = await project();
  const remote = addRemote(here);
  const url = here.git("remote", "get-url", "origin");
  here.sh(`git remote add second ${url}; git config remote.second.pushurl ${url}`);
  await here.work(`git commit -q --allow-empty -m x; git fetch -q origin || exit 1
    git push origin HEAD:main; git push second HEAD:other; true`);
  expect((await here.task(1)).result).toContain("A workspace cannot push");
  expect(remote("log", "--all", "--format=%s")).toBe("Write shared.txt");
});

describe("caps", () => {
  test("a cap ends every running turn, uses no try, and keeps the work", async () => {
    const { work, task, landed } = await project(2);
    const bothStarted = gate();
    async function* messages({ prompt, cwd, signal }) {
      const id = prompt.match(/task #(\d+)/)[1];
      writeFileSync(path.join(cwd, id), "");
      if (id === "2") bothStarted.open();
      await bothStarted.opened;
      // The second is silent, so only the first one's usage can end it.
      for (let request = 0; !signal.aborted; request++) {
        const usage = { input_tokens: 100, output_tokens: 0 };
        if (id === "1")
          yield { type: "assistant", message: { id: `m${request}`, content: [], usage } };
        await setTimeout(20);
      }
    }
    const summary = await work(
      { agent: { protocol: "stream", messages } },
      { concurrency: 2, maxTokens: 300 },
    );
    expect(summary).toMatchObject({ failed: [], stopped: { reason: "cap" } });
    expect([(await task(1)).stage, (await task(2)).stage]).toEqual(["ready", "ready"]);
    await work(scriptedAgent(() => undefined));
    expect(landed()).toEqual(["1", "2", "shared.txt"]);
  });

  test("the summary says that a cap was reached, also when nothing is left", async () => {
    const { work } = await project();
    expect(
      await work(
        scriptedAgent(() => undefined),
        { maxTokens: 50 },
      ),
    ).toMatchObject({
      completed: ["1"],
      stopped: undefined,
      warnings: ["The worker reached its limit of 50 tokens."],
    });
  });

  test("an agent that stops at its share of the budget goes on, until the budget is spent", async () => {
    const { work } = await project();
    const executor = scriptedAgent(() => ({ subtype: "error_max_budget_usd", is_error: true }));
    const summary = await work(executor, { budgetUsd: 0.025, concurrency: 2 });
    expect([summary.failed, summary.stopped?.reason, executor.turns.length]).toEqual([
      [],
      "cap",
      3,
    ]);
  });

  test("turns that report their cost only at the end never hold more than the budget", async () => {
    const waiting = gate();
    const sleep = () => setTimeout(1).then(waiting.open);
    const status = new AgentStatus({ now: Date.now, sleep }, () => {}, {
      budgetUsd: 8,
      concurrency: 2,
    });
    const reserve = (run) => status.reserveBudget(run, new AbortController().signal);
    const end = (run, costUsd) => {
      status.recordUsage(run, { inputTokens: 0, outputTokens: 0, costUsd }, true);
      status.releaseBudget(run);
    };
    expect([await reserve("slow"), await reserve("fast")]).toEqual([4, 4]);
    end("fast", 4);
    const resumed = reserve("resumed");
    await waiting.opened;
    end("slow", 2);
    expect(await resumed).toBe(1);
  });

  test("a review is not given the money that a running turn holds", async () => {
    const { work } = await project(2);
    const folder = scratchFolder();
    const result = (text) => `echo '{"type":"result","result":"${text}","total_cost_usd":0}'`;
    // The second task's turn lasts until the first one's review has begun.
    const script = `#!/bin/sh
      case $(head -n 1) in
        *"REVIEW: APPROVE"*) echo "$*" >> ${folder}/reviews; ${result("REVIEW: APPROVE")}; exit;;
        *"task #2"*) touch ${folder}/2; until test -e ${folder}/reviews; do sleep 0.05; done;;
        *) until test -e ${folder}/2; do sleep 0.05; done;;
      esac
      touch $$; ${result("TASK COMPLETE")}`;
    writeFileSync(path.join(folder, "claude"), script, { mode: 0o755 });
    const claude = {
      agent: { protocol: "claude", command: [path.join(folder, "claude")], allow: ["edit"] },
    };
    await work(claude, { reviewer: claude, budgetUsd: 8, concurrency: 2, sandbox: false });
    expect(readFileSync(path.join(folder, "reviews"), "utf8").match(/budget-usd=(\S+)/)[1]).toBe(
      "4",
    );
  });

  test("an agent in the user's folder that only adds tasks stops the worker", async () => {
    const { work, list } = await project();
    const executor = scriptedAgent(async ({ id, sh }) => {
      if (id === "3") sh("touch new");
      const { owner } = await list.get(id);
      if (Number(id) < 40) await list.as(owner).create({ subject: "Again", blockedBy: [id] });
    });
    const { completed, stopped } = await work(executor, { worktree: false });
    expect(stopped?.message).toContain("25 tasks in a row changed nothing");
    expect(completed.length).toBeGreaterThanOrEqual(28);
  });

  test("25 tasks in a row that change nothing and add a task stop the worker", async () => {
    const { work, list } = await project();
    // The third adds no task, so the series begins after it.
    async function executor({ id, owner }) {
      if (id === "2") await list.as(owner).create({ subject: "Again", blockedBy: [id] });
      if (id !== "3" && Number(id) < 40)
        await list.as(owner).create({ subject: "Again", blockedBy: [id] });
    }
    const { completed, stopped } = await work(executor);
    expect(stopped?.message).toContain("25 tasks in a row changed nothing");
    expect([28, 29]).toContain(completed.length);
  });
});
