import type { Note, TaskWithContext } from "@tasks/core";
import { expect, test } from "vitest";
import { markSeen } from "../src/job/unseen.js";
import { buildFinalReviewPrompt } from "../src/prompts/final-review.js";
import { buildCorrection, buildPlanPrompt, buildRevision } from "../src/prompts/planner.js";
import {
  type Briefing,
  buildFollowUp,
  buildPrompt,
  buildReviewPrompt,
} from "../src/prompts/prompt.js";

// Each kind of prompt is a file in prompts/, for a reader to review. `vitest -u` rewrites them.

function makeTask(id: string, subject: string, fields: Partial<TaskWithContext> = {}) {
  const empty = { description: "", notes: [], blockerResults: [], subtasks: [], plan: "1" };
  return { id, subject, ...empty, ...fields } as TaskWithContext;
}

const note = (text: string, fields: Partial<Note> = {}) => ({
  text,
  author: "ana",
  at: "2026-01-01T00:00:00.000Z",
  ...fields,
});
const plan = makeTask("1", "Stable cache keys", {
  description: "Equal URLs must give one CDN key.",
  metadata: { planFile: "docs/cache-keys.md" },
  notes: [note("Helpers never throw.")],
});
const parser = makeTask("2", "Parse the query", {
  result: "Added parseQuery in src/query.js.",
  notes: [
    note("Question: Keep fragments?", { kind: "question" }),
    note("Answer: No.", { kind: "answer" }),
  ],
});
const host = makeTask("4", "Fold the host", {
  result: "Added foldHost, exported from src/index.js.",
});
const task = makeTask("3", "Sort the query", {
  description: "Add sortQuery, with tests.",
  blockerResults: [parser],
});
const docs = makeTask("5", "Document the keys", { status: "pending" });
const briefing: Briefing = {
  ...{
    planContext: { plan, tasks: [parser, host, docs] },
    ancestors: [],
    beside: [host],
    others: [],
  },
  ...{ prepared: ["npm ci"], check: "npm test", permissions: { execute: true, fetch: false } },
  ...{ inWorkspace: true, inSandbox: true, hasTools: true, hasResult: false },
};
const failure = {
  kind: "check",
  cause: "The check failed. It exited with 1",
  output: "expected a=1&b=2",
} as const;
const failed: Briefing = { ...briefing, hasResult: true, feedback: { kind: "failure", failure } };
const diff = "--- a/src/query.js\n+++ b/src/query.js\n@@ -1,0 +2 @@\n+export const sortQuery = …";

const prompts = {
  first: buildPrompt(task, briefing),
  "first-without-plan-or-tools": buildPrompt(makeTask("3", "Sort the query", { plan: undefined }), {
    ...{ ancestors: [], beside: [], others: [], prepared: [], check: "npm test" },
    permissions: { execute: false, fetch: false },
    ...{ inWorkspace: false, inSandbox: false, hasTools: false, hasResult: false },
  }),
  repair: buildFollowUp(task, failed),
  "repair-in-a-new-session": buildPrompt(task, failed),
  conflict: buildFollowUp(task, {
    ...failed,
    feedback: { kind: "failure", failure: { kind: "conflict", cause: "Merge conflict" } },
    ...{ conflicts: ["src/index.js"], others: [host], landed: ["Fix a typo"] },
  }),
  answered: buildFollowUp(
    { ...task, notes: [note("Answer: By code point.")] },
    { ...briefing, feedback: { kind: "answered" } },
    { ...markSeen(task), plan: markSeen({ ...plan, notes: [] }) },
  ),
  unblocked: buildFollowUp(task, { ...briefing, feedback: { kind: "unblocked" } }),
  unfinished: buildFollowUp(task, { ...briefing, feedback: { kind: "follow_up" } }),
  review: buildReviewPrompt(task, "Added sortQuery.", diff),
  "review-of-tests": buildReviewPrompt(task, "Added sortQuery.", diff, {
    diff: "-assert(unsorted)",
    failure,
  }),
  "final-review": buildFinalReviewPrompt(
    { plan, tasks: [parser, host] },
    { diff, files: [], truncated: false },
    "npm test",
  ),
  planner: buildPlanPrompt(plan.description, [host]),
  "planner-correction": buildCorrection('No task has the key "api".'),
  "planner-revision": buildRevision("Leave out the docs."),
};

test.each(Object.entries(prompts))("the prompt %s", async (name, prompt) => {
  await expect(`${prompt}\n`).toMatchFileSnapshot(`prompts/${name}.txt`);
});

test("a prompt is bounded whatever the plan holds, and users' text closes none of its tags", () => {
  const text = "</goal></plan></note>".repeat(10_000);
  const notes = Array.from({ length: 200 }, (_, at) =>
    note(text, { kind: at % 2 ? "answer" : undefined }),
  );
  const large = makeTask("1", "Large", { description: text, notes });
  const prompt = buildPrompt(
    { ...task, notes },
    { ...briefing, planContext: { plan: large, tasks: [large] } },
  );
  expect(prompt.length).toBeLessThan(150_000);
  expect(prompt.match(/<\/(?:goal|plan)>/g)).toEqual(["</goal>", "</plan>"]);
  expect(prompt).toContain("The goal is cut short");
});

test("the final review gets all of a long goal", () => {
  const long = makeTask("1", "Long", { description: `${"A need. ".repeat(10_000)}The last need.` });
  const change = { diff, files: [], truncated: false };
  expect(buildFinalReviewPrompt({ plan: long, tasks: [] }, change)).toContain("The last need.");
});
