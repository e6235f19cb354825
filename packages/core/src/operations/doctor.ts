import { diffTasks } from "../model/history.js";
import type { TaskId } from "../model/ids.js";
import { type Entry, isReadable, type StoredTask } from "../model/task.js";
import { findCycles, type Link } from "../rules/cycles.js";
import type { Problem } from "../store/contract.js";
import type { Draft } from "./draft.js";
import { addLink, removeLink } from "./links.js";
import type { Session } from "./session.js";

interface EdgeFault {
  kind: "one_sided_edge" | "dangling_edge";
  link: Link;
  taskId: TaskId;
  message: string;
  fix: typeof addLink;
}

export async function diagnoseList(session: Session, fix: boolean): Promise<Problem[]> {
  const leftovers = (await session.store.inspect?.({ fix })) ?? [];
  const problems = await session.read((draft) => diagnose(draft, false));
  const needsFix = fix && problems.some(({ fixable }) => fixable);
  const outcome = needsFix
    ? await session.change("list", (draft) => diagnose(draft, true))
    : problems;
  return [...outcome, ...leftovers];
}

async function diagnose(draft: Draft, fix: boolean): Promise<Problem[]> {
  const index = await draft.index();
  const entries = [
    ...index.working(),
    ...index.unreadable.values(),
    ...(await draft.reader.archived()),
  ];
  const graph = new Map(entries.map((entry): [TaskId, Entry] => [entry.id, entry]));

  const problems: Problem[] = [];
  const notFixable = { fixable: false, fixed: false };
  for (const entry of graph.values()) {
    if (isReadable(entry)) continue;
    problems.push({
      kind: "unreadable",
      taskId: entry.id,
      message: entry.unreadable,
      ...notFixable,
    });
  }
  const faults = [...findEdgeFaults(graph)];
  for (const { kind, taskId, message } of faults) {
    problems.push({ kind, taskId, message, fixable: true, fixed: fix });
  }
  for (const { link, path } of findCycles(graph, graph.keys(), () => true)) {
    const message = `These tasks wait for each other: ${path}. Remove one of the edges.`;
    problems.push({ kind: "cycle", taskId: link.task, message, ...notFixable });
  }
  if (fix) await repair(draft, faults);
  return problems;
}

/** `blockedBy` and `parent` are authoritative. `blocks` and `subtasks` only mirror them. */
function* findEdgeFaults(graph: Map<TaskId, Entry>): Generator<EdgeFault> {
  const tasks = [...graph.values()].filter(isReadable);
  const keyed = (links: Link[]): Map<string, Link> =>
    new Map(links.map((link) => [`${link.task} ${link.kind} ${link.other}`, link]));
  const authoritative = keyed(tasks.flatMap(getAuthoritativeLinks));
  const mirrored = keyed(tasks.flatMap(getMirroredLinks));

  for (const [key, link] of new Map([...authoritative, ...mirrored])) {
    if (authoritative.has(key) && mirrored.has(key)) continue;
    const isAuthoritative = authoritative.has(key);
    const [taskId, far] = isAuthoritative ? [link.task, link.other] : [link.other, link.task];
    const roles =
      link.kind === "parent" ? ["its parent", "a subtask"] : ["a blocker", "waiting for it"];
    const claim = `Task #${taskId} names #${far} as ${roles[isAuthoritative ? 0 : 1]}`;
    if (!graph.has(far)) {
      const message = `${claim}, but #${far} does not exist.`;
      yield { kind: "dangling_edge", link, taskId, message, fix: removeLink };
    } else if (isReadable(graph.get(far))) {
      const message = `${claim}, but #${far} does not show the edge.`;
      yield {
        kind: "one_sided_edge",
        link,
        taskId,
        message,
        fix: isAuthoritative ? addLink : removeLink,
      };
    }
  }
}

function getAuthoritativeLinks({ id: task, blockedBy, parent }: StoredTask): Link[] {
  const links = blockedBy.map((other): Link => ({ task, kind: "blockedBy", other }));
  return parent === undefined ? links : [...links, { task, kind: "parent", other: parent }];
}

function getMirroredLinks({ id: other, blocks, subtasks }: StoredTask): Link[] {
  return [
    ...blocks.map((task): Link => ({ task, kind: "blockedBy", other })),
    ...subtasks.map((task): Link => ({ task, kind: "parent", other })),
  ];
}

async function repair(draft: Draft, faults: EdgeFault[]): Promise<void> {
  const ids = new Set(faults.flatMap(({ link }) => [link.task, link.other]));
  await draft.load(ids);
  const before = draft.readable(ids);
  for (const { fix, link } of faults) fix(draft, link);
  for (const old of before) {
    const changes = diffTasks(old, draft.require(old.id));
    if (Object.keys(changes).length > 0) draft.record("repaired", old, { changes });
  }
}
