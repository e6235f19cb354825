import { defaultPriority, formatIds, type Task, type TaskWithContext } from "@tasks/core";
import { byteLength, maxResultBytes, toSafeLine, toSafeText, truncateToFit } from "../text.js";

/** Leaves room for a last line that says how to get the rest. */
export const maxPageBytes = maxResultBytes - 300;

/** `#3 [pending] Write tests (alice) [blocked by #2]` */
export function renderTaskLine(task: Task): string {
  const { owner, openBlockers, blockedAncestor, openSubtasks, hold, priority } = task;
  let line = `#${task.id} [${task.status}] ${toSafeLine(task.subject, 200)}`;
  if (owner) line += ` (${toSafeLine(owner, 80)})`;
  if (task.status === "completed") return line;
  if (openBlockers.length > 0) line += ` [blocked by ${formatIds(openBlockers, 10)}]`;
  if (blockedAncestor) line += ` [blocked through parent #${blockedAncestor}]`;
  if (openSubtasks.length > 0) line += ` [open subtasks ${formatIds(openSubtasks, 10)}]`;
  if (hold) line += ` [on hold${formatHoldKind(task)}: ${toSafeLine(hold, 80)}]`;
  if (task.abandoned) line += " [abandoned]";
  if (priority !== defaultPriority) line += ` [priority ${priority}]`;
  return line;
}

function formatHoldKind({ holdKind }: Task): string {
  return holdKind ? ` (${holdKind})` : "";
}

/** Everything about a task, one entry for each field. */
export function renderTaskDetails(task: TaskWithContext): string[] {
  const all = (ids: string[]): string => formatIds(ids, Infinity);
  const fields = {
    Status: task.status + (task.archived ? " (archived)" : task.abandoned ? " (abandoned)" : ""),
    Description: task.description,
    "Blocked by": all(task.openBlockers),
    "Blocked through parent": task.blockedAncestor && `#${task.blockedAncestor}`,
    Blocks: all(task.blocks),
    Owner: task.owner,
    "Active form": task.activeForm,
    [`On hold${formatHoldKind(task)}`]: task.hold,
    Priority: task.priority === defaultPriority ? undefined : String(task.priority),
    Labels: task.labels.join(", "),
    Parent: task.parent && `#${task.parent}`,
    Plan: task.plan !== task.id && task.plan && `#${task.plan}`,
    Branch: task.branch,
    Subtasks: all(task.subtasks),
    Metadata: task.metadata && JSON.stringify(task.metadata),
    Runs: task.attempts?.map(({ run, machine }) => `${run} on ${machine}`).join(", "),
    Commit: task.commit,
    Result: task.result,
  };
  const lines = Object.entries(fields).flatMap(([name, value]) =>
    value ? `${name}: ${toSafeText(value)}` : [],
  );
  return [...lines, ...renderTaskContext(task)];
}

/** Context for the agent that starts a task: its blockers' results, and its notes. */
export function renderTaskContext({ blockerResults, notes }: TaskWithContext): string[] {
  return [
    ...blockerResults.flatMap(({ id, subject, result }) =>
      result ? `Result of #${id} (${toSafeLine(subject, 100)}): ${toSafeText(result)}` : [],
    ),
    ...notes.map(
      ({ author, at, text }) =>
        `Note by ${toSafeLine(author)} at ${toSafeLine(at)}: ${toSafeText(text)}`,
    ),
  ];
}

/**
 * A heading and lines about a task, in one result. Long lines are cut evenly, so that a long
 * description does not crowd out the notes, and the oldest notes are dropped first.
 */
export function renderWithinLimit(
  heading: string,
  task: TaskWithContext,
  describe: (task: TaskWithContext) => string[],
): string {
  const whole = [heading, ...describe(task)].join("\n");
  if (byteLength(whole) <= maxPageBytes) return whole;
  const blockerResults = task.blockerResults.filter(({ result }) => result).slice(0, 40);
  const lines = describe({ ...task, blockerResults, notes: task.notes.slice(-20) });
  const rest = `Cut to fit. TaskGet with taskId ${task.id} has all of it, page by page.`;
  return [...truncateToFit([heading, ...lines], maxPageBytes), rest].join("\n");
}
