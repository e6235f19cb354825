import { clip, type Note, type Task } from "@tasks/core";
import type { ActiveJob } from "../job/job.js";
import { findUnseen, markSeen } from "../job/unseen.js";
import { element, type Item, type Lines, newestThatFit } from "./format.js";

const maxGoalCharacters = 30_000;

/** A plan, and the other tasks of it. */
export interface PlanContext {
  plan: Task;
  tasks: Task[];
}

type PlanMark = NonNullable<ActiveJob["seen"]>["plan"];

/** What everybody on a plan is told. The parts that grow come last, so that its start can be cached. */
export function describePlanContext(
  { plan, tasks }: PlanContext,
  { hasWholeGoal = false } = {},
): Lines {
  const file = plan.metadata?.planFile;
  return [
    `<plan id="${plan.id}">`,
    element("subject", plan.subject),
    plan.description !== "" &&
      (hasWholeGoal ? element("goal", plan.description) : describeGoal(plan)),
    typeof file === "string" &&
      element("file", `Imported from ${clip(file, 1000)}. Do not record progress in that file.`),
    describeNotes(plan.notes.filter(({ kind }) => kind !== "status")),
    newestThatFit("answer", listAnswers(tasks)),
    "</plan>",
  ];
}

/** What a session that is given this context knows of the plan. */
export function markPlanSeen({ plan, tasks }: PlanContext): PlanMark {
  return { ...markSeen(plan), answeredAt: listAnswers(tasks).at(-1)?.at };
}

/** What has been added to the plan since a session was last told of it. */
export function describePlanNews({ plan, tasks }: PlanContext, mark: PlanMark): Lines {
  if (!mark) return undefined;
  const { notes, description } = findUnseen(plan, mark);
  const { answeredAt = "" } = mark;
  const news = [
    description === undefined ? [] : describeGoal(plan),
    describeNotes(notes.filter(({ kind }) => kind !== "status")),
    newestThatFit(
      "answer",
      listAnswers(tasks).filter(({ at }) => at > answeredAt),
    ),
  ].flat();
  return (
    news.length > 0 && [
      "This is new in the plan. Follow its notes and answers:",
      `<plan id="${plan.id}">`,
      news,
      "</plan>",
    ]
  );
}

function describeGoal({ id, description }: Task): string[] {
  const goal = element("goal", clip(description, maxGoalCharacters));
  if (description.length <= maxGoalCharacters) return [goal];
  return [goal, `The goal is cut short. TaskGet with taskId "${id}" has the rest.`];
}

/** A worker's names mean nothing to an agent. What counts is whether a person wrote it. */
export function describeNotes(notes: Note[]): Lines {
  return newestThatFit(
    "note",
    notes.map(({ author, fromWorker, text }) => ({
      text: fromWorker ? text : `${author}: ${text}`,
    })),
  );
}

/** Each answer that a person gave, with its questions, oldest first. */
function listAnswers(tasks: Task[]): (Item & { at: string })[] {
  const answers: (Item & { at: string })[] = [];
  for (const { notes } of tasks) {
    const questions: string[] = [];
    for (const { kind, text, at } of notes) {
      if (kind === "question") questions.push(clip(text, 1000));
      if (kind === "answer") answers.push({ at, text: [...questions.splice(0), text].join("\n") });
    }
  }
  return answers.sort((a, b) => a.at.localeCompare(b.at));
}
