import { writeFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { terminal } from "./terminal.js";
import { planned } from "./work-setting.js";

const agent = `node ${fileURLToPath(new URL("fixtures/planning-agent.mjs", import.meta.url))}`;
const inBlock = (plan: unknown) =>
  `The plan:\n\`\`\`json\n${JSON.stringify(plan, null, 1)}\n\`\`\`\nDone.`;
const chain = [
  { key: 1, subject: "Store \u001b[2J", description: "Run:\n```sh\nnpm test\n```" },
  { key: "api", subject: "API", blockedBy: [1] },
];

async function withAnswers(...answers: string[]) {
  const tasks = await planned([{ subject: "Already here" }]);
  tasks.makeRepository();
  Object.assign(tasks.env, { ANSWERS: JSON.stringify(answers) });
  const subjects = async () =>
    (await tasks.list.list()).tasks.map(({ subject }) => subject).slice(1);
  return { ...tasks, subjects };
}

test("an invalid plan goes back with its fault, and the agent's edits are discarded", async () => {
  const { json, mark, git } = await withAnswers(
    inBlock([{ subject: "A", labels: ["deploy"] }, { description: "B" }]),
    inBlock([{ subject: "A", blockedBy: ["1"] }]),
    inBlock(chain),
  );
  expect(await json(["plan", "Build it", "--acp", agent, "--allow", "all", "--yes"])).toMatchObject(
    {
      created: 2,
      plan: { id: "2", branch: "tasks/2-build-it" },
      tasks: [
        { id: "3", parent: "2" },
        { id: "4", blockedBy: ["3"] },
      ],
    },
  );
  expect(mark("prompt-1")).toMatch(/- Already here.*<goal>Build it/s);
  expect(mark("prompt-2")).toMatch(/Build it.*cannot set: labels\. Task 2: "subject" must be/s);
  expect(mark("prompt-3")).toContain('No task has the key "1"');
  expect([git("status", "--porcelain"), git("branch")]).toEqual(["", "* main"]);
});

test("after three corrections it gives up, and stores nothing", async () => {
  const cycle = inBlock([{ key: "a", subject: "A", blockedBy: ["a"] }]);
  const { json, subjects } = await withAnswers("I cannot", "[]", "```json\n[{\n```", cycle);
  const { error } = await json(["plan", "Build it", "--acp", agent, "--yes"]);
  expect(error.message).toContain("gave no valid plan in 4 answers");
  expect(await subjects()).toEqual([]);
});

test("--dry-run shows the plan for a UTF-16 file, with the config's agent", async () => {
  const { run, cwd, mark, subjects } = await withAnswers(inBlock(chain));
  writeFileSync(path.join(cwd, "prd.md"), "\ufeff# Größe\r\nText\r\n", "utf16le");
  writeFileSync(path.join(cwd, "tasks.config.json"), JSON.stringify({ acp: agent }));
  const words = ["plan", "--file", "prd.md", "--dry-run"];
  expect((await run(words)).stderr).toContain("have not accepted");
  const { stdout } = await run([...words, "--trust"]);
  expect(stdout).toContain(
    "The plan has 2 tasks: 1 can start at once, and the longest chain is 2.",
  );
  expect(stdout).toMatch(/^T1 .*\[after T1\]/ms);
  expect(stdout).not.toMatch(/#\d/);
  expect(stdout).not.toContain("\u001b");
  expect(mark("prompt-1")).toContain("<goal># Größe\nText</goal>");
  expect(await subjects()).toEqual([]);
});

test("it starts no agent when something is missing", async () => {
  const { run, mark } = await withAnswers();
  const fail = async (...words: string[]) => (await run(["plan", ...words])).stderr;
  expect(await fail("Goal", "--acp", agent)).toContain("Give --yes");
  expect(await fail("Goal", "--yes")).toContain(
    "specify --agent NAME (claude, codex, gemini, opencode)",
  );
  expect(await fail("Goal", "--yes", "--acp", "no-such-agent")).toContain("was not found");
  expect(await fail("--file", "gone.md", "--yes", "--acp", agent)).toContain("no such file");
  expect(mark("prompt-1")).toBe("");
});

test("on a terminal, the user asks for a change, accepts, drops and interrupts", async (context) => {
  const single = inBlock([{ subject: "All in one" }]);
  const tasks = await withAnswers(inBlock(chain), single, single);
  const { type, screen } = terminal(context, tasks, { rows: 50 });
  const start = () => type(`clear; tasks plan Goal --acp '${agent}'; echo "exit $?"`, "Enter");
  start();
  await expect.poll(screen).toMatch(/longest chain is 2.*something:$/s);
  type("c", "Enter");
  await expect.poll(screen).toMatch(/What should change\?$/);
  type("Make it one task", "Enter");
  await expect.poll(screen).toMatch(/All in one.*something:$/s);
  expect(tasks.mark("prompt-2")).toContain("Make it one task");
  expect(await tasks.subjects()).toEqual([]);
  type("y", "Enter");
  await expect.poll(screen).toMatch(/Added 1 task: #3.*exit 0/s);

  start();
  await expect.poll(screen).toMatch(/something:$/);
  type("C-c");
  await expect.poll(screen).toMatch(/Nothing was stored.*exit 0/s);
  start();
  await expect.poll(() => tasks.mark("prompt-4")).not.toBe("");
  type("C-c");
  await expect.poll(screen).toMatch(/Stopped. Nothing was stored.*exit 130/s);
  expect(await tasks.subjects()).toEqual(["Goal", "All in one"]);
});

test("the command that it suggests names the plan and lets the agent edit, and the assumptions are shown and kept", async () => {
  const proposal = inBlock({ title: "Sessions", assumptions: ["They last a day"], tasks: chain });
  const { run, cwd, list } = await withAnswers(proposal, proposal);
  const { stdout } = await run(["plan", "Build it", "--acp", agent, "--yes"]);
  expect(stdout).toMatch(/The agent assumed:\n +- They last a day/);
  expect(stdout).toMatch(/To do them: +tasks work --plan 2 --acp .* --allow edit/);
  expect(await list.get(2)).toMatchObject({
    ...{ subject: "Sessions", description: "Build it", subtasks: ["3", "4"] },
    notes: [{ text: "The planner assumed:\n- They last a day" }],
  });

  writeFileSync(path.join(cwd, "tasks.config.json"), JSON.stringify({ acp: agent }));
  expect((await run(["plan", "More", "--yes", "--trust"])).stdout).toMatch(
    /tasks work --plan 5 --allow edit/,
  );
});
