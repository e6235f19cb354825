import {
  compareIds,
  type Overview,
  type Stage,
  type Task,
  type TaskList,
  type TaskPage,
} from "@tasks/core";
import { renderTaskLine } from "./list/render.js";
import { byteLength, toSafeLine, toSafeText, truncate, truncateToFit } from "./text.js";

export interface PrimeOptions {
  /** What earlier work has taught, such as the digest that a dream run writes. */
  digest?: string;
}

type Page = Pick<TaskPage, "tasks" | "total">;

interface Section {
  heading: string;
  lines: string[];
}

/** Under 2,000 even with a final line break. */
const maxPrimeBytes = 1990;
/** Reserved for the digest, however many tasks there are. */
const minDigestBytes = 500;
const maxReady = 5;
const maxCompleted = 3;

/** What an agent needs after a restart or a compaction, in under 2 KB whatever the list holds. */
export async function prime(list: TaskList, { digest }: PrimeOptions = {}): Promise<string> {
  const overview = await list.overview({ rows: maxCompleted });
  const sections = buildSections(overview, await list.ready({ limit: maxReady }), list.agent);
  const { completed, total } = overview.counts;
  const opening = [
    `Task list ${toSafeLine(list.settings.list, 80)}: ${completed} of ${total} completed. You are ${toSafeLine(list.agent, 80)}.`,
    ...(overview.warnings.length > 0
      ? ["Part of the list is damaged: `tasks doctor` says how."]
      : []),
  ];
  const closing =
    completed < total
      ? "TaskGet shows a whole task, TaskList the rest, and TaskClaim takes the next. Complete each as soon as it is done."
      : "Nothing is open. Record work of three or more steps with TaskPlan.";
  const earlier = digest?.trim() ? `Earlier work:\n  ${toSafeText(digest.trim())}` : "";

  const fixedLines = [...opening, ...sections.map(({ heading }) => heading), closing];
  const room = maxPrimeBytes - byteLength(fixedLines.join("\n")) - 1;
  const fitted = truncateToFit(
    sections.flatMap(({ lines }) => lines),
    room - Math.min(byteLength(earlier), minDigestBytes),
  );
  const roomLeft = fitted.reduce((left, line) => left - byteLength(line) - 1, room);
  return [
    ...opening,
    ...sections.flatMap(({ heading, lines }) => [heading, ...fitted.splice(0, lines.length)]),
    ...(earlier ? [truncate(earlier, roomLeft)] : []),
    closing,
  ].join("\n");
}

function buildSections(overview: Overview, ready: Page, agent: string): Section[] {
  const taken = overview.taken.toSorted(byUrgency);
  const own = taken.filter(({ owner }) => owner === agent);
  const others = taken.filter(({ owner }) => owner !== agent);
  const at = (wanted: Stage): Task[] => others.filter(({ stage }) => stage === wanted);
  const first = (limit: number, tasks: Task[]): Page => ({
    tasks: tasks.slice(0, limit),
    total: tasks.length,
  });
  const finished = { tasks: overview.lastCompleted, total: overview.counts.completed };
  return [
    section("Yours", withLastNote, first(5, own)),
    // After a restart an agent may have a new name, and finds its work in one of these two.
    section("Left unfinished, free to claim", withLastNote, first(2, at("abandoned"))),
    section("In progress under other names", renderTaskLine, first(3, at("in_progress"))),
    section("Ready", renderTaskLine, ready),
    section("Recently completed", withResult, finished),
  ].filter(({ lines }) => lines.length > 0);
}

function section(
  title: string,
  describe: (task: Task) => string | string[],
  { tasks, total }: Page,
): Section {
  return {
    heading: total > tasks.length ? `${title} (${tasks.length} of ${total}):` : `${title}:`,
    lines: tasks.flatMap(describe),
  };
}

function withLastNote(task: Task): string[] {
  const note = task.status === "in_progress" && task.notes.at(-1);
  return [renderTaskLine(task), ...(note ? [`  Last note: ${toSafeLine(note.text, 300)}`] : [])];
}

function withResult({ id, subject, result }: Task): string[] {
  const line = `#${id} [completed] ${toSafeLine(subject, 200)}`;
  return result ? [line, `  Result: ${toSafeLine(result, 300)}`] : [line];
}

function byUrgency(a: Task, b: Task): number {
  const isStarted = (task: Task): number => Number(task.status === "in_progress");
  return isStarted(b) - isStarted(a) || a.priority - b.priority || compareIds(a.id, b.id);
}
