import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { ErrorMessage } from "../components/action.js";
import { Form } from "../components/form.js";
import { priorityNames } from "../state/stages.js";
import {
  closeDraft,
  discardDraft,
  openDraft,
  sendingKeys,
  submitDraft,
  type TaskDraft,
  updateDraft,
} from "./task-drafts.js";
import type { TaskFields } from "./task-fields.js";

interface FieldProps {
  value: string;
  readOnly: boolean;
  onInput: (event: { currentTarget: { value: string } }) => void;
}

function DraftDialog({ draft }: { draft: TaskDraft }): JSX.Element {
  const { key, taskId, fields } = draft;
  const isSending = sendingKeys.value.includes(key);
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing it before it is removed returns the focus to the button that opened it.
    return () => element?.close();
  }, []);

  function bind(name: keyof TaskFields): FieldProps {
    return {
      value: fields[name],
      readOnly: isSending,
      onInput: ({ currentTarget }) =>
        updateDraft(key, { fields: { ...fields, [name]: currentTarget.value } }),
    };
  }

  return (
    <dialog ref={dialog} aria-labelledby="dialog-title" onCancel={() => closeDraft(draft)}>
      <Form onSubmit={() => submitDraft(draft)}>
        <h2 id="dialog-title">{taskId ? `Edit #${taskId}` : "New task"}</h2>
        <label class="wide">
          Subject
          <input {...bind("subject")} required placeholder="What needs to be done?" />
        </label>
        <label class="wide">
          Description
          <textarea {...bind("description")} rows={5} placeholder="Enough for an agent to act on" />
        </label>
        <label>
          Priority
          <select {...bind("priority")} disabled={isSending}>
            {priorityNames.map((name, value) => (
              <option key={name} value={value}>
                {name}
              </option>
            ))}
          </select>
        </label>
        <label>
          Labels
          <input {...bind("labels")} placeholder="Separate with commas" />
        </label>
        <label>
          Blocked by
          <input {...bind("blockedBy")} placeholder="Task ids" />
        </label>
        <label>
          Blocks
          <input {...bind("blocks")} placeholder="Task ids" />
        </label>
        <label>
          Part of
          <input {...bind("parent")} placeholder="A task id" />
        </label>
        <label>
          Hold
          <input {...bind("hold")} placeholder="A reason to wait" />
        </label>
        <ErrorMessage message={isSending ? undefined : draft.error} />
        <p class="buttons">
          {!isSending && (
            <button type="button" class="quiet" onClick={() => discardDraft(key)}>
              Discard
            </button>
          )}
          <button type="button" onClick={() => closeDraft(draft)}>
            Close
          </button>
          <button type="submit" class="primary" aria-disabled={isSending}>
            {taskId ? "Save" : "Add task"}
          </button>
        </p>
      </Form>
    </dialog>
  );
}

/** The dialog for adding a task and for editing one. */
export function TaskDialog(): JSX.Element | null {
  const draft = openDraft.value;
  return draft ? <DraftDialog key={draft.key} draft={draft} /> : null;
}
