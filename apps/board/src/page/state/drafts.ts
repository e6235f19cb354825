// What is typed and not yet sent. Each draft is kept with the version of the task that it was typed
// against, such as a question or a commit, and is never offered or sent for another version.
import { signal } from "@preact/signals";
import type { LineComment } from "../../requests.js";
import { createStoredSignal } from "./storage.js";

interface DraftValues {
  note: string;
  answer: string;
  reason: string;
  comments: LineComment[];
}
type Kind = keyof DraftValues;

const emptyValues: DraftValues = { note: "", answer: "", reason: "", comments: [] };

export interface Draft<Value> {
  readonly key: string;
  readonly taskId: string;
  readonly version: string;
  /** Reading it subscribes to it, as with a signal. An empty value removes the draft. */
  value: Value;
}

type Key = [kind: Kind, taskId: string, version: string];

const stored = createStoredSignal<Record<string, DraftValues[Kind]>>("drafts", {});
const sendingKeys = signal<string[]>([]);

export function getDraft<Of extends Kind>(
  kind: Of,
  taskId: string,
  version = "",
): Draft<DraftValues[Of]> {
  const key = JSON.stringify([kind, taskId, version] satisfies Key);
  return {
    key,
    taskId,
    version,
    get value() {
      return (stored.value[key] ?? emptyValues[kind]) as DraftValues[Of];
    },
    set value(value) {
      const { [key]: _, ...others } = stored.value;
      stored.value = value.length > 0 ? { ...others, [key]: value } : others;
    },
  };
}

/** The drafts that `isOutdated` picks. One that is being sent is left out, since it changes its task itself. */
export function findOutdatedDrafts<Of extends Kind>(
  kind: Of,
  isOutdated: (draft: Draft<unknown>) => boolean,
): Draft<DraftValues[Of]>[] {
  return Object.keys(stored.value)
    .filter((key) => !sendingKeys.value.includes(key))
    .map((key): Key => JSON.parse(key))
    .flatMap(([ownKind, taskId, version]) =>
      ownKind === kind ? getDraft(kind, taskId, version) : [],
    )
    .filter(isOutdated);
}

/** Sends a draft and then clears it, unless the person has edited it in the meantime. */
export async function sendDraft(
  draft: Draft<string>,
  send: (text: string) => Promise<unknown>,
): Promise<void> {
  const text = draft.value;
  sendingKeys.value = [...sendingKeys.value, draft.key];
  try {
    await send(text);
    if (draft.value === text) draft.value = "";
  } finally {
    sendingKeys.value = sendingKeys.value.filter((key) => key !== draft.key);
  }
}
