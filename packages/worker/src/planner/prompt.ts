import { clip, singleLine, type Task } from "@tasks/core";

const maxListedTasks = 100;

const answerFormat = `End your answer with the whole plan as one JSON array in a code block:

\`\`\`json
[
  { "key": "store", "subject": "Add the session store", "description": "What to do, in which files, and how to tell that it is done." },
  { "key": "login", "subject": "Add the login route", "description": "…", "blockedBy": ["store"] }
]
\`\`\`

Each task has a unique "key", a short imperative "subject" and a "description". "blockedBy" lists the keys of the tasks that must be finished first. "priority" (0 is the most urgent, 4 the least) is optional.`;

export function buildPlanPrompt(goal: string, unfinished: Task[]): string {
  const listed = unfinished
    .slice(0, maxListedTasks)
    .map(({ subject }) => `- ${clip(singleLine(subject), 200)}`);
  return [
    "Plan the work for the goal below, as a graph of tasks for coding agents.",
    "Read this repository first, so that the plan names its real files, conventions and test commands. Change nothing, do none of the work, and create no tasks with tools: your answer is the plan. Nobody can answer a question now, so make a sensible choice and state it in the task that it affects.",
    `A good plan:
- Has tasks that one agent can finish and check in one session. The project's tests pass after each one, so a change and its tests are one task.
- Says in each description what done means. The agent sees only its own task and the results of that task's blockers, so repeat what it needs from the goal.
- Lets tasks run side by side only when they touch different files. If two change the same file, or one needs the other's code, one blocks the other. It has no other edges.
- Covers the goal and no more. What the goal rules out or postpones is not a task. A small goal may be one task.`,
    ...(listed.length > 0
      ? [
          `These tasks are already on the list. Do not repeat them, or name them in "blockedBy":\n${listed.join("\n")}`,
        ]
      : []),
    `<goal>\n${goal}\n</goal>`,
    answerFormat,
  ].join("\n\n");
}

export function buildCorrection(problem: string): string {
  return `That plan cannot be used. ${problem}\n\nCorrect it. ${answerFormat}`;
}

export function buildRevision(changes: string): string {
  return `The user read your plan and asks for these changes:\n\n<changes>\n${changes}\n</changes>\n\n${answerFormat}`;
}
