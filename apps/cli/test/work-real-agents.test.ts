// `tasks work` and `tasks plan` with the real clients. REAL_AGENTS=all adds the slow cases.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { PlannedTask } from "@tasks/core";
import {
  missingForAgents,
  runWithAgents,
  type Script,
  type Step,
} from "@tasks/test-support/agents";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { missingForSandbox } from "@tasks/test-support/sandbox";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { bin } from "./program.js";
import { planned } from "./work-setting.js";

vi.setConfig({ testTimeout: 300_000 });
beforeEach((context) => skipIfMissing(context, missingForAgents()));

const agents = ["claude", "codex", "gemini", "opencode"] as const;
const runsAll = process.env.REAL_AGENTS === "all";
const complete: Step = { mcp: "TaskUpdate", input: { taskId: "1", status: "completed" } };
const check = "test -e fixed.txt || { echo fixed.txt is missing; exit 1; }";

/** A repository with one commit and a list, in which `play` runs a shell script that has `tasks`. */
async function createProject(plan: PlannedTask[] = [{ subject: "Write the file" }], files = {}) {
  const tasks = await planned(plan);
  const { cwd, home } = tasks;
  for (const [name, text] of Object.entries<string>(files)) {
    mkdirSync(path.dirname(path.join(cwd, name)), { recursive: true });
    writeFileSync(path.join(cwd, name), text);
  }
  tasks.makeRepository();
  const programs = path.join(home, "bin");
  mkdirSync(programs);
  writeFileSync(path.join(programs, "tasks"), `#!/bin/sh\nexec node '${bin}' "$@"\n`, {
    mode: 0o755,
  });

  async function play(script: string, scripts: Script[], env = {}) {
    const outcome = await runWithAgents(["bash", "-c", script], {
      ...{ cwd, home, scripts },
      env: { TASKS_LIST: "demo", PATH: programs, MARKS: tasks.marks, ...env },
    });
    const values = outcome.stdout.match(/^\{.*\}$/gm)?.map((line) => JSON.parse(line)) ?? [];
    return { ...outcome, values, summary: values.at(-1) };
  }
  const landed = () => tasks.git("diff", "--name-only", "main", "tasks/demo").split("\n");
  return { ...tasks, play, landed };
}

/** Runs the worker until it has paused, and then stops it as Ctrl-C would. */
const workUntilPaused = (options: string) =>
  `tasks work --json ${options} --notify 'grep -q paused && touch "$MARKS/paused"; true' & worker=$!
  until test -e "$MARKS/paused" || ! kill -0 $worker; do sleep 0.1; done; kill $worker; wait $worker`;

describe.for(agents)("tasks work --agent %s", (agent) => {
  // The other two report no reset here, so their pause takes the full ten seconds.
  const reportsReset = agent === "claude" || agent === "codex";
  const hitsLimit = reportsReset || runsAll;

  test(`${hitsLimit ? "waits out a limit, " : ""}repairs a failed check in the same session, and counts all usage`, async () => {
    const { play, list, landed } = await createProject();
    const limit = () => {
      const resetsAt = reportsReset ? (Math.floor(Date.now() / 1000) + 3) * 1000 : undefined;
      return { apiError: { status: 429, message: "Limit", resetsAt }, untilNextPrompt: true };
    };
    const steps = [
      { write: "first.txt", content: "first\n" },
      ...(hitsLimit ? [limit] : []),
      ...[complete, { text: "Written" }],
      ...[{ write: "fixed.txt", content: "fixed\n" }, complete, { text: "Repaired" }],
    ];
    const { summary, conversations, served, stderr } = await play(
      `tasks work --json --worktree --agent ${agent} --allow edit --retries 1 --check '${check}'`,
      [{ steps }],
      { CLAUDE_CODE_OAUTH_TOKEN: "subscription" },
    );
    // The one retry goes to the check, so the limit used none.
    expect(summary, stderr).toMatchObject({ completed: ["1"], failures: [] });
    expect(landed()).toEqual(["first.txt", "fixed.txt"]);
    expect(conversations).toHaveLength(1);
    expect(conversations[0].prompts).toHaveLength(hitsLimit ? 3 : 2);
    expect(conversations[0].prompts.at(-1)).toContain("fixed.txt is missing");
    expect(summary.tokens).toBe(served.inputTokens + served.outputTokens);
    expect((await list.get(1))?.usage).toEqual(summary.usage);
  });
});

describe("the guard", () => {
  const tokens = (agent: string) => [agent, "--max-tokens 5000"];
  const dollars = (agent: string) => [agent, "--budget 0.005"];
  const caps = runsAll
    ? [...agents.map(tokens), dollars("claude"), dollars("opencode")]
    : [dollars("claude")];

  test.for(caps)("a looping turn of %s ends at %s, and its work is kept", async ([agent, cap]) => {
    const { play, git } = await createProject();
    const steps = Array.from({ length: 200 }, (_, at) => ({
      write: `${at}.txt`,
      content: "again\n",
    }));
    const { summary, conversations, stderr } = await play(
      `tasks work --json --worktree --agent ${agent} --allow edit ${cap}`,
      [{ steps }],
    );
    expect(summary, stderr).toMatchObject({ failed: [], stopped: { reason: "cap" } });
    expect(conversations[0].results.length).toBeLessThan(100);
    expect(git("ls-tree", "--name-only", summary.keptBranches[0])).toContain("0.txt");
  });

  test.for(runsAll ? agents : agents.slice(0, 1))(
    "%s reviews its change to a test in a new session, and sends no file that the task names with @",
    async (agent) => {
      const files = {
        "a.txt": "one\n",
        "a.test.sh": "grep -q one a.txt\n",
        "notes.txt": "Private words",
        ...{ "CLAUDE.md": "House style", "AGENTS.md": "House style", "GEMINI.md": "House style" },
      };
      const plan = [{ subject: "Say two", description: "See @~/notes.txt and @notes.txt too" }];
      const { play, home, git } = await createProject(plan, files);
      writeFileSync(path.join(home, "notes.txt"), "Private words");
      const { summary, conversations, stderr } = await play(
        `tasks work --json --worktree --agent ${agent} --allow edit --allow execute --check 'sh a.test.sh'`,
        [
          {
            when: "Review the work",
            steps: [{ run: "touch by-reviewer" }, { text: "As asked\nREVIEW: APPROVE" }],
          },
          { steps: [{ run: "sed -i s/one/two/ a.txt a.test.sh" }, complete, { text: "Changed" }] },
        ],
      );
      expect(summary, stderr).toMatchObject({
        completed: ["1"],
        testChanges: [{ approvedBy: "reviewer" }],
      });
      expect(conversations).toHaveLength(2);
      expect(git("diff", "--name-only", "main", "tasks/demo")).toBe("a.test.sh\na.txt");
      expect(JSON.stringify(conversations)).toContain("notes.txt");
      expect(JSON.stringify(conversations)).not.toContain("Private words");
      // Sending the prompt as plain text must not cost the agent the project's instructions.
      expect(JSON.stringify(conversations[0].requests[0])).toContain("House style");
    },
  );
});

test("Claude Code asks, its worker is killed, and the same session finishes after the answer", async () => {
  const { play, git } = await createProject();
  const work = "tasks work --json --worktree --agent claude --allow edit --allow execute";
  const steps = [
    { write: "half.txt", content: "first half\n" },
    { mcp: "TaskAsk", input: { taskId: "1", question: "Which colour?" } },
    { text: "I have asked" },
    { run: "echo second half >> half.txt" },
    ...[complete, { text: "Finished" }],
  ];
  const { values, conversations } = await play(
    `${work} --watch --notify 'touch "$MARKS/asked"' & worker=$!
    until test -e "$MARKS/asked" || ! kill -0 $worker; do sleep 0.1; done; kill -9 $worker; wait $worker
    ${work}; tasks answer 1 Vermilion; ${work}`,
    [{ steps }],
  );
  expect(values).toMatchObject([{ waiting: ["1"], completed: [] }, { completed: ["1"] }]);
  expect(conversations).toMatchObject([
    { prompts: [expect.any(String), expect.stringContaining("Vermilion")] },
  ]);
  expect(git("show", "tasks/demo:half.txt")).toBe("first half\nsecond half");
});

test("with Claude Code, a goal goes through tasks plan, tasks work and git merge", async () => {
  const { play, cwd, git } = await createProject([]);
  const propose = (blockedBy: string[]) => {
    const plan = [
      { key: "a", subject: "Write A", blockedBy },
      { key: "b", subject: "Write B", blockedBy: ["a"] },
    ];
    return { text: `Here it is.\n\n\`\`\`json\n${JSON.stringify(plan)}\n\`\`\`` };
  };
  const write = (name: string) => [{ write: name, content: "done\n" }, { text: "TASK COMPLETE" }];
  const { values, conversations, stderr } = await play(
    `set -e; tasks plan "Write A and B" --agent claude --allow all --yes --json
    tasks work --json --agent claude --allow edit; git merge -q tasks/1-write-a-and-b`,
    [
      {
        when: "Plan the work",
        steps: [
          { write: "early.txt", content: "x" },
          { run: "touch ran.txt" },
          propose(["b"]),
          propose([]),
        ],
      },
      { when: "Do task #2", steps: write("a.txt") },
      { when: "Do task #3", steps: write("b.txt") },
      { when: "final review", steps: [{ text: "Title: Add A and B\n\nBoth.\nTASK COMPLETE" }] },
    ],
  );
  expect(values, stderr).toMatchObject([{ created: 2 }, { completed: ["2", "3", "1"] }]);
  expect(conversations[0].prompts[1]).toMatch(/cannot be used.*cycle/is);
  expect(git("ls-files", "--cached", "--others")).toBe("a.txt\nb.txt\nshared.txt");
  expect(readFileSync(path.join(cwd, "b.txt"), "utf8")).toBe("done\n");
});

describe.for(runsAll ? agents : [])("with %s", (agent) => {
  test("nothing changes without --allow, and the worker says what to add", async () => {
    const { play, git, list } = await createProject();
    const steps = [{ write: "new.txt", content: "new\n" }, complete, { text: "TASK COMPLETE" }];
    const { stdout, exitCode } = await play(`tasks work --agent ${agent}`, [{ steps }]);
    expect([exitCode, git("status", "--porcelain")]).toEqual([1, ""]);
    expect(stdout).toContain(`tasks work --agent ${agent} --allow edit`);
    expect(await list.counts()).toMatchObject({ ready: 1 });
  });

  test.for([
    ["a refused login", 401, "Invalid API key", "cannot log in"],
    ["an unknown model", 404, "The model nope does not exist", "does not know its model"],
  ] as const)("%s stops the worker with the cause", async ([, status, message, cause]) => {
    const { play, list } = await createProject([{ subject: "A" }, { subject: "B" }]);
    const { stdout, exitCode } = await play(`tasks work --agent ${agent} --allow edit`, [
      { steps: [{ apiError: { status, message } }] },
    ]);
    expect(stdout).toContain(cause);
    expect(exitCode).toBe(1);
    expect(await list.counts()).toMatchObject({ ready: 2 });
  });

  test("as the reviewer, an objection is repaired and its own edit does not land", async () => {
    const { play, landed } = await createProject();
    const edit = { write: "reviewer.txt", content: "x" };
    const { summary, conversations } = await play(
      `tasks work --json --run 'touch one.txt; mkdir "$MARKS/ran" || touch two.txt' --reviewer ${agent}`,
      [
        {
          attempts: [
            [edit, { text: "It needs two.txt\nREVIEW: REJECT" }],
            [{ text: "REVIEW: APPROVE" }],
          ],
        },
      ],
    );
    expect(summary).toMatchObject({ completed: ["1"] });
    expect(conversations.map(({ prompt }) => prompt.includes("b/two.txt"))).toEqual([false, true]);
    expect(landed()).toEqual(["one.txt", "two.txt"]);
  });

  test("tasks plan stores nothing through the tools that tasks setup gave the agent", async () => {
    const { play } = await createProject([]);
    const input = { subject: "Too early", description: "d" };
    const own = agent === "claude" ? [{ name: "TaskCreate", input }] : [];
    const steps = [...own, { mcp: "TaskCreate", input }, { text: '[{"subject": "A"}]' }];
    const { values, stderr } = await play(
      `set -e; tasks setup ${agent === "claude" ? "claude-code" : agent} >&2; tasks plan Goal --json --dry-run --agent ${agent}; tasks list --json`,
      [{ steps }],
      { TASKS_LIST: undefined },
    );
    expect(values, stderr).toMatchObject([{ created: 0 }, { tasks: [] }]);
  });

  test("tasks plan changes nothing, and corrects a plan in the same session", async () => {
    const { play, git } = await createProject([]);
    const steps = [
      { write: "new.txt", content: "x" },
      { text: "No plan" },
      { text: '[{"subject": "A"}]' },
    ];
    const { summary, conversations, served } = await play(
      `tasks plan Goal --json --yes --agent ${agent} --allow all`,
      [{ steps }],
    );
    expect(summary).toMatchObject({ created: 1, usage: served });
    expect([conversations.length, git("status", "--porcelain")]).toEqual([1, ""]);
  });
});

if (runsAll)
  describe("what is not success completes nothing", () => {
    test.for([429, 500])("a %i under codex-acp pauses the worker", async (status) => {
      const { play, list, marks } = await createProject();
      const { summary } = await play(workUntilPaused("--acp codex-acp --allow all"), [
        { steps: [{ apiError: { status, message: "Not now" } }] },
      ]);
      expect(existsSync(path.join(marks, "paused"))).toBe(true);
      expect(summary).toMatchObject({ completed: [], failed: [] });
      expect(await list.counts()).toMatchObject({ ready: 1 });
    });

    test("Claude Code's own TaskUpdate, on a list that tasks setup shares with it", async () => {
      const { play, list } = await createProject();
      const steps = [
        { name: "TaskUpdate", input: { taskId: "1", status: "completed" } },
        { text: "Done" },
      ];
      const { summary } = await play(
        "tasks setup claude-code && tasks work --json --agent claude --allow edit --check false",
        [{ steps }],
      );
      expect([summary.completed, (await list.get(1))?.status]).toEqual([[], "pending"]);
    });

    test("an empty reply under Gemini", async () => {
      const { play, list } = await createProject();
      const { summary } = await play("tasks work --json --agent gemini --allow edit --retries 0", [
        { steps: Array(30).fill({ text: "" }) },
      ]);
      expect(summary).toMatchObject({ completed: [], failed: ["1"] });
      expect((await list.get(1))?.status).toBe("pending");
    });

    test("a hook that stops Claude Code, after it has reported the task done", async () => {
      const hooks = [{ type: "command", command: `echo '{"continue": false}'` }];
      const settings = JSON.stringify({ hooks: { PostToolUse: [{ hooks }] } });
      const { play } = await createProject(undefined, { ".claude/settings.json": settings });
      const { summary } = await play("tasks work --json --agent claude --allow edit --retries 0", [
        { steps: [complete, { text: "TASK COMPLETE" }] },
      ]);
      expect(summary).toMatchObject({
        completed: [],
        failures: [{ cause: expect.stringContaining("hook_stopped") }],
      });
    });

    test.for(["claude", "codex", "gemini"])("%s with no login", async (agent) => {
      const { play, list } = await createProject();
      const logOut = "unset ANTHROPIC_API_KEY OPENAI_API_KEY GEMINI_API_KEY";
      const { stdout } = await play(`${logOut}; tasks work --agent ${agent} --allow edit`, []);
      expect(stdout).toContain(`The agent ${agent} cannot log in`);
      expect(await list.counts()).toMatchObject({ ready: 1 });
    });
  });

if (runsAll)
  describe("in a workspace", () => {
    test('--acp "gemini --acp" completes its task through our tools', async () => {
      const { play, landed } = await createProject();
      const { summary } = await play(
        'tasks work --json --worktree --acp "gemini --acp" --allow edit',
        [{ steps: [{ write: "new.txt", content: "new\n" }, complete, { text: "Written" }] }],
      );
      expect(summary).toMatchObject({ completed: ["1"] });
      expect(landed()).toEqual(["new.txt"]);
    });

    test("tasks stop ends a detached Claude Code, whose session a later worker resumes", async () => {
      const { play, landed } = await createProject();
      const work =
        "tasks work --json --worktree --agent claude --allow edit --allow execute --retries 0";
      const steps = [
        { write: "half.txt", content: "half\n" },
        { run: 'touch "$MARKS/busy"; sleep 600' },
        { text: "TASK COMPLETE" },
      ];
      const { values, conversations } = await play(
        `run=$(${work} --detach | grep -o '"id":"[^"]*' | head -1 | cut -c7-)
      until test -e "$MARKS/busy"; do sleep 0.1; done; tasks stop $run; tasks show 1 --json; ${work}`,
        [{ steps }],
      );
      expect(values).toMatchObject([{ task: { stage: "ready" } }, { completed: ["1"] }]);
      expect([conversations.length, landed()]).toEqual([1, ["half.txt"]]);
    });
  });

// Gemini CLI and OpenCode are slow to start, and this starts each four times.
test.for(runsAll ? agents : agents.slice(0, 2))(
  "confined, %s asks, repairs a check in the same session, and is stopped with no process left",
  async (agent, context) => {
    skipIfMissing(context, missingForSandbox());
    const { play, landed, git, list } = await createProject([
      { subject: "Write the file" },
      { subject: "Never end" },
    ]);
    await list.update(2, { hold: "Later" });
    const work = `tasks work --json --worktree --agent ${agent} --allow edit --allow execute`;
    const finishing = [
      { write: "try.sh", content: 'echo x >>"$TASK_ROOT/shared.txt"; tasks note 1 from-inside\n' },
      { run: "sh try.sh" },
      ...[
        { mcp: "TaskAsk", input: { taskId: "1", question: "Which colour?" } },
        { text: "I have asked" },
      ],
      ...[complete, { text: "Written" }],
      ...[{ write: "fixed.txt", content: "fixed\n" }, complete, { text: "Repaired" }],
    ];
    const endless = [
      {
        write: "daemon.sh",
        content: "env -i setsid sleep 987 >&- 2>&- &\ntasks note 2 started; sleep 986\n",
      },
      { run: "sh daemon.sh" },
    ];
    const { values, conversations, stdout, stderr } = await play(
      `${work} --check '${check}'; tasks answer 1 Vermilion; ${work} --check '${check}'
    before=$(ps -e -o pid=,stat= | awk '$2 !~ /Z/' | wc -l)
    ${work} --unhold 2 & worker=$!
    until tasks show 2 --json | grep -q '"text":"started"' || ! kill -0 $worker; do sleep 0.2; done
    echo "daemons: $(pgrep -cxf 'sleep 987')"
    tasks stop $(tasks show 2 --json | node -p 'JSON.parse(fs.readFileSync(0)).task.attempts.at(-1).run'); wait $worker
    echo "left: $(($(ps -e -o pid=,stat= | awk '$2 !~ /Z/' | wc -l) - before))"`,
      [{ when: "Never end", steps: endless }, { steps: finishing }],
      { TASKS_SANDBOX: undefined },
    );
    expect(values, stderr).toMatchObject([
      { waiting: ["1"], sandbox: true },
      { completed: ["1"] },
      { failed: ["2"] },
    ]);
    expect(conversations[0].prompts.slice(1)).toEqual([
      expect.stringContaining("Vermilion"),
      expect.stringContaining("fixed.txt is missing"),
    ]);
    expect([landed(), git("status", "--porcelain")]).toEqual([["fixed.txt", "try.sh"], ""]);
    expect((await list.get(1)).notes[0].text).toBe("from-inside");
    expect(stdout).toMatch(/daemons: 1\n.*left: 0\n/s);
  },
);
