import { compareIds, type Stage, type Task, type TaskList } from "@tasks/core";
import { taskLine } from "./list/render.js";
import { cut, safeLine, safeText, shareRoom, sizeOf } from "./text.js";

export interface PrimeOptions {
  /** What earlier work has taught, such as the digest that a dream run writes. */
  digest?: string;
}

interface Section {
  heading: string;
  lines: string[];
}

/** With a last line break, it is still under 2,000. */
const primeBytes = 1990;
/** What the tasks leave to a digest, at the least. */
const digestBytes = 500;

/** What an agent needs after a restart or a compaction, in under 2 KB whatever the list holds. */
export async function prime(list: TaskList, { digest }: PrimeOptions = {}): Promise<string> {
  const { tasks, warnings } = await list.list();
  const sections = sectionsOf(tasks, list.agent);
  const completed = tasks.filter(({ status }) => status === "completed").length;
  const opening = [
    `Task list ${safeLine(list.settings.list, 80)}: ${completed} of ${tasks.length} completed. You are ${safeLine(list.agent, 80)}.`,
    ...(warnings.length > 0 ? ["Part of the list is damaged: `tasks doctor` says how."] : []),
  ];
  const closing =
    completed < tasks.length
      ? "TaskGet shows a whole task, TaskList the rest, and TaskClaim takes the next. Complete each as soon as it is done."
      : "Nothing is open. Record work of three or more steps with TaskPlan.";
  const earlier = digest?.trim() ? `Earlier work:\n  ${safeText(digest.trim())}` : "";

  const frame = [...opening, ...sections.map(({ heading }) => heading), closing];
  const room = primeBytes - sizeOf(frame.join("\n")) - 1;
  const fitted = shareRoom(
    sections.flatMap(({ lines }) => lines),
    room - Math.min(sizeOf(earlier), digestBytes),
  );
  const roomLeft = fitted.reduce((left, line) => left - sizeOf(line) - 1, room);
  return [
    ...opening,
    ...sections.flatMap(({ heading, lines }) => [heading, ...fitted.splice(0, lines.length)]),
    ...(earlier ? [cut(earlier, roomLeft)] : []),
    closing,
  ].join("\n");
}

function sectionsOf(tasks: Task[], agent: string): Section[] {
  const open = tasks.filter(({ status }) => status !== "completed").sort(byUrgency);
  const own = open.filter(({ owner }) => owner === agent);
  const others = open.filter(({ owner }) => owner !== agent);
  const at = (wanted: Stage): Task[] => others.filter(({ stage }) => stage === wanted);
  const finished = tasks.filter(({ status }) => status === "completed").sort(newestFirst);
  return [
    section("Yours", 5, withLastNote, own),
    // After a restart an agent may have a new name, and finds its work in one of these two.
    section("Left unfinished, free to claim", 2, withLastNote, at("abandoned")),
    section("In progress under other names", 3, taskLine, at("in_progress")),
    section("Ready", 5, taskLine, at("ready")),
    section("Recently completed", 3, withResult, finished),
  ].filter(({ lines }) => lines.length > 0);
}

function section(
  title: string,
  most: number,
  describe: (task: Task) => string | string[],
  tasks: Task[],
): Section {
  return {
    heading: tasks.length > most ? `${title} (${most} of ${tasks.length}):` : `${title}:`,
    lines: tasks.slice(0, most).flatMap(describe),
  };
}

function withLastNote(task: Task): string[] {
  const note = task.status === "in_progress" && task.notes.at(-1);
  return [taskLine(task), ...(note ? [`  Last note: ${safeLine(note.text, 300)}`] : [])];
}

function withResult({ id, subject, result }: Task): string[] {
  const line = `#${id} [completed] ${safeLine(subject, 200)}`;
  return result ? [line, `  Result: ${safeLine(result, 300)}`] : [line];
}

function byUrgency(a: Task, b: Task): number {
  const isStarted = (task: Task): number => Number(task.status === "in_progress");
  return isStarted(b) - isStarted(a) || a.priority - b.priority || compareIds(a.id, b.id);
}

/** A task that another program completed has no time, and counts as older than those that have. */
function newestFirst(a: Task, b: Task): number {
  const [first, second] = [a.completedAt ?? "", b.completedAt ?? ""];
  return Number(second > first) - Number(second < first) || compareIds(b.id, a.id);
}
