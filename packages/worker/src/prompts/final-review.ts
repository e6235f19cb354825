import { clip, type PlannedTask, singleLine } from "@tasks/core";
import type { Diff } from "@tasks/git";
import { type Command, commandText } from "@tasks/runtime";
import { element, join, newestThatFit } from "./format.js";
import { describePlanContext, type PlanContext } from "./plan.js";
import { completionLine, takeLastLine } from "./prompt.js";
import { readPlan } from "./read-plan.js";

const maxListedFiles = 300;
const maxTitleCharacters = 200;
const maxMissingTasks = 20;

export type FinalVerdict =
  | { kind: "goal_met"; title?: string; summary: string }
  | { kind: "gaps"; tasks: PlannedTask[] }
  | { kind: "no_verdict"; text: string };

export function buildFinalReviewPrompt(
  context: PlanContext,
  change: Diff,
  check?: Command,
): string {
  const { plan, tasks } = context;
  const done = tasks.map(({ id, subject, result }) => ({
    attributes: ` id="${id}"`,
    text: `${subject}\n${result ?? ""}`,
  }));
  const files = change.files
    .slice(0, maxListedFiles)
    .map(({ path, additions, deletions }) => `${path} +${additions} -${deletions}`);
  return join([
    `Do the final review of a plan, task #${plan.id}. Other agents have finished all its subtasks, and this folder has their work. Compare the goal with the whole change. Read any file that you need, but change nothing, and run no build or test. Nobody is watching this conversation.`,
    check && `Each task's work was merged only after this check had passed: ${commandText(check)}`,
    "",
    describePlanContext(context, { hasWholeGoal: true }),
    "",
    "What the agents say they did. Trust the files over these:",
    newestThatFit("done", done),
    "",
    element("diff", change.diff || "(No file changed.)"),
    change.truncated && [
      `The diff is cut short. It changes ${change.files.length} files, so read the rest:`,
      element("files", files.join("\n")),
    ],
    "",
    "Go through what the goal asks for, point by point, and find each in the files. Answers override the goal, and so do a person's notes, which begin with a name. The planner's assumptions and agents' notes do not. A gap is something that the goal asks for and that is missing or wrong. Style, and improvements that nobody asked for, are no gaps.",
    "",
    "If there are gaps, end your answer with a task for each, as JSON in a code block. A gap that you only describe is not fixed. An agent that has not seen this conversation will do it:",
    "",
    "```json",
    '[{ "subject": "Document the new option", "description": "What is missing, in which files, and how to tell that it is done." }]',
    "```",
    "",
    "If there are none, write the pull request for a colleague who has not seen the plan, in this form:",
    "",
    "Title: one line that says what the change does",
    "",
    "A short summary: what changed and why, and what a reviewer should look at, such as an assumption or an agent's warning. Do not list the tasks or the files.",
    "",
    completionLine,
  ]);
}

export async function readFinalVerdict(answer: string): Promise<FinalVerdict> {
  const proposal = await readPlan(answer);
  if ("plan" in proposal) {
    if (proposal.plan.length <= maxMissingTasks) return { kind: "gaps", tasks: proposal.plan };
    return { kind: "no_verdict", text: `It asked for ${proposal.plan.length} more tasks.` };
  }
  const text = takeLastLine(answer, completionLine);
  if (text === undefined) return { kind: "no_verdict", text: answer };
  // Whatever comes before the title is the agent thinking aloud.
  const match = /^[ \t#*]*Title\**:\**(.*)$/im.exec(text);
  // A list of gaps that cannot be read must not pass for a summary.
  const hasGaps = /\[\s*\{[^}]*"subject"\s*:/.test(text) || (!match && /^\s*```json/m.test(text));
  if (hasGaps) return { kind: "no_verdict", text: proposal.problem };
  const title = clip(
    singleLine(match?.[1] ?? "")
      .replace(/\*+$/, "")
      .trim(),
    maxTitleCharacters,
  );
  const summary = text.slice(match ? match.index + match[0].length : 0).trim();
  return { kind: "goal_met", title: title || undefined, summary };
}
