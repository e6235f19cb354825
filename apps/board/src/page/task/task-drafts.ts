// A draft holds what was typed in the task dialog until the server accepts it. It outlives the
// dialog and a reload, and several can be in flight at once, since a hook can take a long time.
import { computed, signal } from "@preact/signals";
import type { Task } from "@tasks/core";
import type { TaskDetail } from "../../protocol.js";
import { showToast } from "../components/action.js";
import { get, NetworkError, post, postOnce } from "../state/api.js";
import { getStoredSignal } from "../state/storage.js";
import {
  emptyFields,
  rebaseFields,
  type TaskFields,
  toFields,
  toNewTask,
  toUpdate,
} from "./task-fields.js";

export interface TaskDraft {
  key: string;
  fields: TaskFields;
  /** The fields before anything was typed. */
  original: TaskFields;
  /** The task being edited. Absent for a new task. */
  taskId?: string;
  /** Why the last submission did not succeed. */
  error?: string;
}

const drafts = getStoredSignal<TaskDraft[]>("task-drafts", []);
export const sendingKeys = signal<string[]>([]);
export const openDraftKey = signal<string | undefined>(undefined);
export const openDraft = computed(() => drafts.value.find(({ key }) => key === openDraftKey.value));

/** Drafts that were refused, and whose dialog is not open to show it. */
export const refusedDrafts = computed(() =>
  drafts.value.filter(
    ({ key, error }) => error && key !== openDraftKey.value && !sendingKeys.value.includes(key),
  ),
);

export function updateDraft(key: string, changes: Partial<TaskDraft>): void {
  drafts.value = drafts.value.map((draft) =>
    draft.key === key ? { ...draft, ...changes } : draft,
  );
}

export function discardDraft(key: string): void {
  drafts.value = drafts.value.filter((draft) => draft.key !== key);
}

/** Opens the dialog on the unsent draft for a task, or on a new draft if there is none. */
function open(taskId: string | undefined, current: TaskFields): void {
  const unsent = drafts.value.find((draft) => draft.taskId === taskId && !draft.error);
  const draft = unsent ?? { key: crypto.randomUUID(), taskId, fields: current, original: current };
  if (!unsent) drafts.value = [...drafts.value, draft];
  openDraftKey.value = draft.key;
}

export function openNewTask(): void {
  open(undefined, emptyFields);
}

export function openEditTask(task: Task): void {
  open(task.id, toFields(task));
}

/** Closes the dialog. The draft is kept if anything was typed. */
export function closeDraft({ key, fields, original }: TaskDraft): void {
  if (openDraftKey.value === key) openDraftKey.value = undefined;
  if (JSON.stringify(fields) === JSON.stringify(original)) discardDraft(key);
}

export async function submitDraft(draft: TaskDraft): Promise<void> {
  const { key, taskId, fields, original } = draft;
  if (sendingKeys.value.includes(key)) return;
  sendingKeys.value = [...sendingKeys.value, key];
  // Hidden while the request is in flight, so it is seen only if the page is reloaded meanwhile.
  updateDraft(key, { error: "The page was reloaded before the response. Send it again." });
  try {
    showToast(
      taskId
        ? `Saved #${await post(`tasks/${taskId}/update`, toUpdate(original, fields))}`
        : `Added #${await postOnce("tasks", toNewTask(fields))}`,
    );
    discardDraft(key);
  } catch (error) {
    const rebased = error instanceof NetworkError ? {} : await rebase(draft);
    updateDraft(key, { ...rebased, error: (error as Error).message });
  }
  sendingKeys.value = sendingKeys.value.filter((other) => other !== key);
}

/** After a refusal the person knows what changed, so saving again applies to the current task. */
async function rebase({ taskId, original, fields }: TaskDraft): Promise<Partial<TaskDraft>> {
  const detail = taskId && (await get<TaskDetail>(`tasks/${taskId}`).catch(() => undefined));
  return detail ? rebaseFields(original, fields, toFields(detail.task)) : {};
}
