import type { Task } from "@tasks/core";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { ErrorMessage } from "../components/action.js";
import { Form } from "../components/form.js";
import { priorityNames } from "../state/stages.js";
import { selectedDetail } from "./selected-task.js";
import {
  closeDraft,
  discardDraft,
  editField,
  openDraft,
  submitDraft,
  type TaskDraft,
} from "./task-drafts.js";
import { type FieldName, fieldLabels, hasEditableHold, toFields } from "./task-fields.js";

interface FieldProps {
  value: string;
  readOnly: boolean;
  onInput: (event: { currentTarget: { value: string } }) => void;
}

function DraftDialog({ draft, task }: { draft: TaskDraft; task?: Task }): JSX.Element {
  const { key, taskId, edits } = draft;
  const current = toFields(task);
  const isSending = draft.request !== undefined;
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing it before it is removed returns the focus to the button that opened it.
    return () => element?.close();
  }, []);

  function bind(name: FieldName): FieldProps {
    return {
      value: edits[name]?.to ?? current[name],
      readOnly: isSending || (name === "hold" && !hasEditableHold(task)),
      onInput: ({ currentTarget }) => editField(draft, name, current[name], currentTarget.value),
    };
  }

  return (
    <dialog ref={dialog} aria-labelledby="dialog-title" onCancel={() => closeDraft(draft)}>
      <Form onSubmit={() => submitDraft(draft)}>
        <h2 id="dialog-title">{taskId ? `Edit #${taskId}` : "New task"}</h2>
        <label class="wide">
          {fieldLabels.subject}
          <input {...bind("subject")} required placeholder="What needs to be done?" />
        </label>
        <label class="wide">
          {fieldLabels.description}
          <textarea {...bind("description")} rows={5} placeholder="Enough for an agent to act on" />
        </label>
        <label>
          {fieldLabels.priority}
          <select {...bind("priority")} disabled={isSending}>
            {priorityNames.map((name, value) => (
              <option key={name} value={value}>
                {name}
              </option>
            ))}
          </select>
        </label>
        <label>
          {fieldLabels.labels}
          <input {...bind("labels")} placeholder="Separate with commas" />
        </label>
        <label>
          {fieldLabels.blockedBy}
          <input {...bind("blockedBy")} placeholder="Task ids" />
        </label>
        <label>
          {fieldLabels.blocks}
          <input {...bind("blocks")} placeholder="Task ids" />
        </label>
        <label>
          {fieldLabels.parent}
          <input {...bind("parent")} placeholder="A task id" />
        </label>
        <label>
          {fieldLabels.hold}
          <input {...bind("hold")} placeholder="A reason to wait" />
        </label>
        <ErrorMessage message={draft.error} />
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
  if (!draft || (draft.taskId && draft.taskId !== selectedDetail.value?.key)) return null;
  const task = draft.taskId ? selectedDetail.value?.value?.task : undefined;
  return <DraftDialog key={draft.key} draft={draft} task={task} />;
}
