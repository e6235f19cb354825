import { clip, singleLine, type Task } from "@tasks/core";
import type { Card } from "../protocol.js";

const mostCharacters = 300;

function brief(text: string): string {
  return singleLine(clip(text, mostCharacters));
}

function unlessEmpty<Item>(items: Item[]): Item[] | undefined {
  return items.length > 0 ? items : undefined;
}

export function cardOf(task: Task): Card {
  const { subtasks, openSubtasks } = task;
  const isStarted = task.status === "in_progress";
  return {
    id: task.id,
    subject: brief(task.subject),
    // An assignment to an agent that is gone has not been started, and anyone can take it.
    stage: task.stage === "abandoned" && !isStarted ? "ready" : task.stage,
    priority: task.priority,
    owner: task.owner,
    activeForm: isStarted && task.activeForm ? brief(task.activeForm) : undefined,
    hold: task.hold && brief(task.hold),
    parent: task.parent,
    blockedAncestor: task.blockedAncestor,
    startedAt: isStarted ? task.startedAt : undefined,
    completedAt: task.completedAt,
    labels: unlessEmpty(task.labels),
    blockedBy: unlessEmpty(task.blockedBy),
    openBlockers: unlessEmpty(task.openBlockers),
    subtasks:
      subtasks.length > 0 ? { open: openSubtasks.length, total: subtasks.length } : undefined,
    notes: task.notes.length || undefined,
    runs: task.attempts?.map(({ run }) => run),
  };
}
