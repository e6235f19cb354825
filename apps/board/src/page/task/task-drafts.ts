// A draft holds what was typed in the task dialog until the server accepts it. It outlives the
// dialog and a reload, and several can be in flight at once, since a hook can take a long time.
import { computed, signal } from "@preact/signals";
import type { TaskDetail } from "../../protocol.js";
import { showToast } from "../components/action.js";
import { get, NetworkError, post, RefusalError } from "../state/api.js";
import { sleep } from "../state/query.js";
import { linkToTask } from "../state/route.js";
import { createStoredSignal } from "../state/storage.js";
import { type Edits, type FieldName, rebaseEdits, toNewTask, toUpdate } from "./task-fields.js";

export interface TaskDraft {
  key: string;
  /** The task being edited. Absent for a new task. */
  taskId?: string;
  /** Only these are kept, so that the other fields always show the task as it is now. */
  edits: Edits;
  /** The idempotency key of the submission, until its outcome is known. */
  request?: string;
  /** Why the last submission did not succeed, or has no outcome yet. */
  error?: string;
}

const retryMs = 1000;

const drafts = createStoredSignal<TaskDraft[]>("task-drafts", []);
const openDraftKey = signal<string | undefined>(undefined);
export const openDraft = computed(() => drafts.value.find(({ key }) => key === openDraftKey.value));

/** Drafts with an error, whose dialog is not open to show it. */
export const failedDrafts = computed(() =>
  drafts.value.filter(({ key, error }) => error && key !== openDraftKey.value),
);

function updateDraft(key: string, changes: Partial<TaskDraft>): void {
  drafts.value = drafts.value.map((draft) =>
    draft.key === key ? { ...draft, ...changes } : draft,
  );
}

/** `current` is the task's own text for the field. */
export function editField(
  { key, edits }: TaskDraft,
  name: FieldName,
  current: string,
  to: string,
): void {
  const from = edits[name]?.from ?? current;
  updateDraft(key, { edits: { ...edits, [name]: to === current ? undefined : { from, to } } });
}

export function discardDraft(key: string): void {
  drafts.value = drafts.value.filter((draft) => draft.key !== key);
}

/** Opens the dialog on the unsent draft for a task, or on a new draft if there is none. */
export function openEditTask(taskId: string | undefined): void {
  const unsent = drafts.value.find(
    (draft) => draft.taskId === taskId && !draft.error && !draft.request,
  );
  const draft = unsent ?? { key: crypto.randomUUID(), taskId, edits: {} };
  if (!unsent) drafts.value = [...drafts.value, draft];
  openDraftKey.value = draft.key;
}

export function openNewTask(): void {
  openEditTask(undefined);
}

export function reopenDraft({ key, taskId }: TaskDraft): void {
  // The dialog takes the fields that were not edited from the open task.
  if (taskId) location.hash = linkToTask(taskId);
  openDraftKey.value = key;
}

/** Closes the dialog. The draft is kept if anything was typed. */
export function closeDraft({ key, edits }: TaskDraft): void {
  if (openDraftKey.value === key) openDraftKey.value = undefined;
  if (!Object.values(edits).some(Boolean)) discardDraft(key);
}

export async function submitDraft(draft: TaskDraft): Promise<void> {
  const { key, taskId, edits } = draft;
  if (draft.request) return;
  const request = crypto.randomUUID();
  updateDraft(key, { request, error: undefined });
  await settle(draft, async () => {
    const [path, body] = taskId
      ? [`tasks/${taskId}/update`, toUpdate(edits)]
      : ["tasks", toNewTask(edits)];
    return post(path, body, { "Idempotency-Key": request }).catch((error) => {
      if (!(error instanceof NetworkError)) throw error;
      if (error.wasSent) return fetchOutcome(key, request);
      throw new Error("The board was offline, so nothing was sent.");
    });
  });
}

/** Finds out what became of the submissions that were in flight when the page was reloaded. */
export function resumeDrafts(): void {
  for (const draft of drafts.value) {
    const { key, request } = draft;
    if (request) void settle(draft, () => fetchOutcome(key, request));
  }
}

/** Asks for a response that was lost, until the board is there to give it. */
async function fetchOutcome(key: string, request: string): Promise<string> {
  updateDraft(key, { error: "Waiting for the board to say whether this was saved…" });
  for (; ; await sleep(retryMs)) {
    try {
      return (await get<{ id: string }>(`requests/${request}`)).id;
    } catch (error) {
      if (!(error instanceof NetworkError)) throw error;
    }
  }
}

async function settle(draft: TaskDraft, save: () => Promise<string>): Promise<void> {
  try {
    showToast(`${draft.taskId ? "Saved" : "Added"} #${await save()}`);
    discardDraft(draft.key);
  } catch (error) {
    const isConflict = error instanceof RefusalError && error.code === "conflict";
    const edits = isConflict ? await rebase(draft) : draft.edits;
    updateDraft(draft.key, { edits, request: undefined, error: (error as Error).message });
  }
}

/** A conflict tells the person what changed, so saving again applies to the current task. */
async function rebase({ taskId, edits }: TaskDraft): Promise<Edits> {
  const detail = taskId && (await get<TaskDetail>(`tasks/${taskId}`).catch(() => undefined));
  return detail ? rebaseEdits(edits, detail.task) : edits;
}
