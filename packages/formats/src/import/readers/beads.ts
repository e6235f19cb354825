import { Fields, type Located } from "../parsers/fields.js";
import { appendSections, Source, type SourceNote, type SourceTask } from "../source.js";
import { toKeyword, toTaskState } from "../status-and-priority.js";
import { readComments } from "./comments.js";

/** These link types block an issue conditionally. A plain edge is the closest equivalent. */
const conditionalTypes = ["conditionalblocks", "waitsfor"];

export function readBeads(records: Located[]): Source {
  const source = new Source("beads", "beads");
  const issues = keepLatestVersions(
    records.map((record) => new Fields(record)),
    source,
  ).filter((issue) => isWork(issue, source));

  for (const issue of issues) source.tasks.push(readTask(issue, source));
  const tasksById = new Map(source.tasks.map((task) => [task.id, task]));
  for (const [index, task] of source.tasks.entries()) {
    const issue = issues[index] as Fields;
    addDependencies(issue, task, tasksById, source);
    task.otherFields = issue.listUnread();
  }
  // A dot in an id implies a parent only when that parent is an epic.
  for (const task of source.tasks) {
    const prefix = tasksById.get(/^(.*)\.\d+$/.exec(task.id)?.[1] ?? "");
    if (toKeyword(`${prefix?.otherFields?.issue_type}`) === "epic") task.parent ??= prefix?.id;
  }
  return source;
}

/** A merge can leave two lines for one issue. Two issues that only share an id are both kept. */
function keepLatestVersions(issues: Fields[], source: Source): Fields[] {
  const updatedAt = (issue: Fields): number => Date.parse(`${issue.peek("updated_at")}`);
  const latest = new Map<unknown, Fields>();
  for (const issue of issues) {
    const id = issue.peek("id");
    const identity = id ? `${id} ${issue.peek("created_at") ?? issue.peek("title")}` : issue;
    const earlier = latest.get(identity);
    if (earlier) source.skip(`a duplicate of ${id}, and kept its latest version`);
    if (!earlier || !(updatedAt(earlier) > updatedAt(issue))) latest.set(identity, issue);
  }
  return [...latest.values()];
}

function isWork(record: Fields, source: Source): boolean {
  const type = record.readText("_type") ?? "issue";
  const name = record.peek("id") ?? record.peek("title") ?? "";
  if (record.has("_schema") && !record.has("title")) return false;
  if (toKeyword(type) !== "issue")
    source.skip(`the ${type} record "${record.peek("key") ?? name}"`);
  else if (toKeyword(`${record.peek("status")}`) === "tombstone") {
    source.skip(`the deleted issue ${name}`);
  } else return true;
  return false;
}

function readTask(issue: Fields, source: Source): SourceTask {
  const subject = issue.requireText("title");
  const id = source.reserveId(issue.readText("id") ?? subject);
  const warn = (message: string): void => source.warn(`${id}: ${message}.`);
  const state = toTaskState(issue.readText("status"), warn);

  const deferredUntil = issue.readTime("defer_until", warn);
  issue.keep("defer_until");
  if (state.status === "pending" && deferredUntil && Date.parse(deferredUntil) > Date.now()) {
    state.hold = `Deferred until ${deferredUntil}`;
  }
  // These are not work, but skipping them would release the issues that they block.
  const isGate = toKeyword(`${issue.peek("issue_type")}`) === "gate";
  if (state.status !== "completed" && (isGate || issue.peek("pinned") === true)) {
    state.status = "pending";
    state.hold = isGate ? "A beads gate: complete it when its condition is met" : "Pinned in beads";
  }
  // A reopened issue still has the reason and time of its closing.
  const closing = state.status === "completed" && {
    result: [state.result, issue.readProse("close_reason")].filter(Boolean).join(": ") || undefined,
    completedAt: issue.readTime("closed_at", warn),
  };
  return {
    id,
    subject,
    description: appendSections(issue.readProse("description"), {
      Design: issue.readProse("design"),
      "Acceptance criteria": issue.readProse("acceptance_criteria"),
    }),
    ...state,
    ...closing,
    owner: issue.readText("assignee"),
    priority: issue.readPriority(warn),
    labels: issue.readTexts("labels"),
    notes: readNotes(issue, warn),
    blockedBy: [],
    createdAt: issue.readTime("created_at", warn),
    startedAt: issue.readTime("started_at", warn),
    locate: issue.locate,
  };
}

function readNotes(issue: Fields, warn: (message: string) => void): SourceNote[] {
  const text = issue.readProse("notes");
  return [...(text ? [{ text }] : []), ...readComments(issue, warn)];
}

function addDependencies(
  issue: Fields,
  own: SourceTask,
  tasksById: Map<string, SourceTask>,
  source: Source,
): void {
  for (const item of issue.readItems("dependencies")) {
    const link = new Fields(
      typeof item.value === "string" ? { ...item, value: { depends_on_id: item.value } } : item,
    );
    // `bd show --json` embeds the other issue, while an export gives only its id.
    const target = link.readText("depends_on_id") ?? link.readText("id");
    if (target === undefined) {
      source.warn(`${own.id}: dropped a link that names no issue.`);
      continue;
    }
    const written = link.readText("type") ?? link.readText("dependency_type") ?? "blocks";
    const type = toKeyword(written);
    const holder = link.readText("issue_id");
    const task = holder === issue.readText("id") ? own : (tasksById.get(holder ?? "") ?? own);

    if (type === "blocks") task.blockedBy.push(target);
    else if (type === "parentchild") addParent(task, target, tasksById, source);
    else if (conditionalTypes.includes(type)) {
      task.blockedBy.push(target);
      source.warn(`${task.id}: its "${written}" link to ${target} is read as a plain blocker.`);
    } else source.warn(`${task.id}: its "${written}" link to ${target} is only kept in metadata.`);
    if (type !== "blocks" && task.parent !== target) issue.keep("dependencies");
  }
}

function addParent(
  task: SourceTask,
  parent: string,
  tasksById: Map<string, SourceTask>,
  source: Source,
): void {
  const first = task.parent ?? parent;
  task.parent = tasksById.has(first) ? first : parent;
  if (first === parent) return;
  source.warn(`${task.id}: has the parents ${first} and ${parent}, and keeps ${task.parent}.`);
}
