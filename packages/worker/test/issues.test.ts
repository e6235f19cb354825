import { once } from "node:events";
import { missingGitHubTools } from "@tasks/test-support/github";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { beforeEach, expect, test, vi } from "vitest";
import { readRecord } from "../src/github/record.js";
import { onGitHub } from "./github-setting.js";
import type { ScriptedTurn } from "./setting.js";

vi.setConfig({ testTimeout: 180_000 });
beforeEach((context) => skipIfMissing(context, missingGitHubTools()));

const issues = "agent";

async function withIssue(play?: (turn: ScriptedTurn) => unknown) {
  const here = await onGitHub(play);
  const issue = here.github.open({ title: "Dark", body: "A dark theme" });
  here.github.label(issue, "Agent");
  const ours = () => issue.comments.filter(({ by }) => by === "worker").map(({ body }) => body);
  return { ...here, issue, ours };
}

test("a stranger's label, edit and comment reach no prompt, and answer nothing", async () => {
  const here = await withIssue(async ({ id, turn }) => {
    if (id !== "2" || turn > 1) return undefined;
    await here.list.ask(2, "Which colour, @everyone?");
    return "I have asked.";
  });
  const { github, issue, follow, prompts, task, ours } = here;
  github.comment(issue, "Keep the light one too");
  github.comment(issue, "UNTRUSTED", "stranger");
  github.label(github.open({ title: "UNTRUSTED" }), issues, "stranger");
  const edited = github.open({ title: "Harmless" });
  github.label(edited, issues);
  github.edit(edited, "UNTRUSTED");
  const { warnings } = await follow({ issues });
  expect(warnings.join("\n")).toMatch(/2 is not taken.*without write access.*\n.*3 is not.*edited/);
  expect(here.executor.turns[0]?.prompt).toMatch(/A dark theme.*Keep the light one too/s);
  expect(ours()[1]).toContain("Which colour, @\u2060everyone?");

  github.edit(issue, "UNTRUSTED");
  github.comment(issue, "UNTRUSTED", "stranger");
  await follow({ issues });
  expect((await task(2)).attention).toBe("question");
  github.comment(issue, "Blue");
  await follow({ issues });
  expect(prompts()).toContain("maintainer wrote on the issue: Blue");
  expect(prompts()).not.toContain("UNTRUSTED");
  expect(github.pulls).toMatchObject([{ body: expect.stringContaining("\nCloses #1\n") }]);
  expect(ours()).toEqual([expect.stringMatching(/done.*pull\/4/s), expect.any(String)]);
  expect(edited.comments).toEqual([]);
});

test("text that the labeller could not see reaches no prompt", async () => {
  const { github, follow, prompts } = await withIssue();
  const body = "Shown<!-- UNTRUSTED --> text\u{e0055}.";
  github.label(github.open({ title: "Hidden", body }), issues);
  github.label(github.open({ body: "<!-- Own words -->", title: "Own", by: "maintainer" }), issues);
  await follow({ issues });
  expect(prompts()).toMatch(/Shown text\./);
  expect(prompts()).toContain("Own words");
  expect(prompts()).not.toContain("UNTRUSTED");
});

test("a copy of the state comment neither keeps the issue from being taken nor is edited", async () => {
  const { github, issue, follow, ours } = await withIssue();
  const copy = `<!-- tasks:state:${issue.events[0].at} -->\nThe work is done.`;
  github.comment(issue, copy, "stranger");
  await follow({ issues });
  expect([issue.comments[0].body, ours().length, github.pulls.length]).toEqual([copy, 1, 1]);
});

test("a merge that leaves the issue open, or a lost list, leads to no second pull request until a new label", async () => {
  const { github, issue, follow, open, ours } = await withIssue();
  await follow({ issues });
  github.merge(github.pulls[0], { closesIssues: false });
  await follow({ issues });
  const { warnings } = await follow({ issues, list: await open({ list: "other" }) });
  expect(warnings).toEqual([expect.stringContaining("took it before")]);
  expect(github.pulls).toHaveLength(1);

  github.unlabel(issue, "Agent");
  github.label(issue, issues);
  await follow({ issues });
  expect(github.pulls).toMatchObject([{ state: "closed" }, { head: { ref: "tasks/3-dark" } }]);
  expect(github.git(["ls-tree", "--name-only", "tasks/3-dark"])).toBe("f2\nf4\nshared.txt");
  expect(ours()).toHaveLength(1);
});

test("a worker that does not follow the plan judges a new label by the pull request as it is now", async () => {
  const { github, issue, follow, watch, list, task } = await withIssue();
  const plansAfterNewLabel = async () => {
    github.unlabel(issue, "Agent");
    github.label(issue, "Agent");
    await follow({ issues });
    return (await list.list({ isPlan: true })).tasks.length;
  };
  await follow({ issues });
  const [pull] = github.pulls;
  const first = watch({ issues });
  github.close(pull);
  await first.poll();
  expect(readRecord(await task(1)).pull?.state).toBe("closed");
  github.reopen(pull);
  expect(await plansAfterNewLabel()).toBe(1);

  await first.poll();
  expect(readRecord(await task(1)).pull?.state).toBe("open");
  github.merge(pull, { closesIssues: false });
  expect(await plansAfterNewLabel()).toBe(2);
});

test("the merge of a stopped plan is told, although the first try was cut short", async () => {
  const { github, issue, follow, task } = await withIssue();
  await follow({ issues });
  github.unlabel(issue, "Agent");
  await follow({ issues });
  github.merge(github.pulls[0]);
  github.beforeReply = ({ isWrite }) => !isWrite;
  await follow({ issues }).catch(() => {});
  github.beforeReply = () => true;
  await follow({ issues });
  expect(readRecord(await task(1)).stopped).toBe("The pull request was merged");
});

test("removing the label ends the running turn, and only a writer's new label goes on, with the new text", async () => {
  const here = await withIssue(({ id, turn, signal }) =>
    id === "2" && turn === 1 ? once(signal, "abort") : undefined,
  );
  const { github, issue, task, ours, executor } = here;
  const worker = here.watch({ issues });
  await vi.waitUntil(() => executor.turns.some(({ id }) => id === "2"), { timeout: 100_000 });
  github.unlabel(issue, "Agent");
  await worker.poll();
  await expect.poll(async () => (await task(2)).stage).toBe("blocked");
  expect(ours()).toEqual([expect.stringContaining("the label was removed")]);

  github.edit(issue, "A black theme");
  github.label(issue, issues, "stranger");
  await worker.poll();
  expect((await task(1)).hold).toContain("the label was removed");
  github.unlabel(issue, issues);
  github.label(issue, issues);
  await worker.poll();
  await vi.waitUntil(() => github.pulls.length > 0, { timeout: 100_000 });
  expect(executor.turns.find(({ id }) => id === "3")?.prompt).toContain("A black theme");
});

test("a planner that fails asks on the issue, without the cause, and closing the issue stops the work", async () => {
  const { github, issue, follow, task, ours, executor } = await withIssue(() => "No JSON here");
  expect((await follow({ issues })).warnings.join()).toContain("has no JSON");
  expect([executor.turns.length, ours()[1]]).toEqual([
    3,
    expect.stringContaining("could not plan"),
  ]);
  expect(ours().join()).not.toContain("JSON");
  github.comment(issue, "Try again");
  github.close(issue);
  await follow({ issues });
  expect([executor.turns.length, (await task(1)).hold]).toEqual([
    3,
    expect.stringContaining("closed"),
  ]);
});

test.for([
  [{ issues: "a,b" }, "one label"],
  [{ issues: " " }, "one label"],
  [{ issues, executor: { command: "true" } }, "needs an agent"],
  [{ issues, branch: "work" }, "name neither"],
  [{ worktree: false }, "needs workspaces"],
] as const)("%j is refused", async ([options, cause]) => {
  const { follow } = await onGitHub();
  expect(() => follow(options)).toThrow(cause);
});
