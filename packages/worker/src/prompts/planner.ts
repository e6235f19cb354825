import { clip, singleLine, type Task } from "@tasks/core";
import { element } from "./format.js";

const maxListedTasks = 100;

const answerFormat = `End your answer with the whole plan as JSON in a code block:

\`\`\`json
{
  "title": "Log in with a password",
  "assumptions": ["Sessions last a day, since the goal does not say."],
  "tasks": [
    { "key": "store", "subject": "Add the session store", "description": "What to do, in which files, and how to tell that it is done." },
    { "key": "login", "subject": "Add the login route", "description": "…", "blockedBy": ["store"] }
  ]
}
\`\`\`

"title" names the plan in a few words. "assumptions" has each choice that you made where the goal was open. The user reads them before accepting the plan, and every agent gets them. Each task has a unique "key", a short imperative "subject" and a "description". "blockedBy" lists the keys of the tasks that must be finished first. "priority" (0 is the most urgent, 4 the least) is optional.`;

export function buildPlanPrompt(goal: string, unfinished: Task[]): string {
  const listed = unfinished
    .slice(0, maxListedTasks)
    .map(({ subject }) => `- ${clip(singleLine(subject), 200)}`);
  return [
    "Plan the work for the goal below, as a graph of tasks for coding agents.",
    "Read this repository first, so that the plan names its real files, conventions and test commands. Change nothing, do none of the work, and create no tasks with tools: your answer is the plan. Nobody can answer a question now, so make a sensible choice and list it as an assumption.",
    `A good plan:
- Has tasks that one agent can finish and check in one session. The project's tests pass after each one, so a change and its tests are one task.
- Says in each description what done means. Each agent gets the goal, the assumptions, its own task and the results of that task's blockers, so do not repeat those. Fix the names that several tasks share.
- Has an edge only where a task needs another's code or decision. Tasks that merely touch the same file may run side by side: each has a checkout of its own, and a conflict costs only one more turn.
- Has no task that only reviews or verifies. The finished plan gets a review of its own.
- Covers the goal and no more. What the goal rules out or postpones is not a task. A small goal may be one task.`,
    ...(listed.length > 0
      ? [
          `These tasks are already on the list. Do not repeat them, or name them in "blockedBy":\n${listed.join("\n")}`,
        ]
      : []),
    element("goal", goal),
    answerFormat,
  ].join("\n\n");
}

export function buildCorrection(problem: string): string {
  return `That plan cannot be used. ${problem}\n\nCorrect it. ${answerFormat}`;
}

export function buildRevision(changes: string): string {
  return `The user read your plan and asks for these changes:\n\n${element("changes", changes)}\n\n${answerFormat}`;
}
