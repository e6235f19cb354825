import { clip, singleLine, type Task } from "@tasks/core";
import { describePhase, getWork } from "@tasks/worker";
import type { Card } from "../protocol.js";

const maxCharacters = 300;

function shorten(text: string): string {
  return singleLine(clip(text, maxCharacters));
}

function omitIfEmpty<Item>(items: Item[] | undefined): Item[] | undefined {
  return items?.length ? items : undefined;
}

export function toCard(task: Task): Card {
  const { subtasks, openSubtasks } = task;
  const work = getWork(task);
  const isStarted = task.status === "in_progress";
  return {
    id: task.id,
    subject: shorten(task.subject),
    stage: task.stage,
    attention: task.attention,
    phase: describePhase(task),
    priority: task.priority,
    owner: task.owner,
    activeForm: isStarted && task.activeForm ? shorten(task.activeForm) : undefined,
    // A question is answered on its card, so the card needs all of it.
    hold: task.attention === "question" ? task.hold : task.hold && shorten(task.hold),
    parent: task.parent,
    plan: task.plan,
    branch: task.plan && (work?.branch ?? task.branch),
    blockedAncestor: task.blockedAncestor,
    startedAt: isStarted ? task.startedAt : undefined,
    completedAt: task.completedAt,
    commit: task.commit,
    unchanged: task.unchanged,
    hasWork: work && true,
    unmergedBranch: work?.unmergedBranch,
    withoutCheck: (task.status === "completed" && work?.hasCheck === false) || undefined,
    labels: omitIfEmpty(task.labels),
    blockedBy: omitIfEmpty(task.blockedBy),
    openBlockers: omitIfEmpty(task.openBlockers),
    inheritedBlockers: omitIfEmpty(task.inheritedBlockers),
    subtasks:
      subtasks.length > 0 ? { open: openSubtasks.length, total: subtasks.length } : undefined,
    notes: task.notes.length || undefined,
    attempts: work?.attempts.length || undefined,
    runs: task.attempts?.map(({ run }) => run),
  };
}
