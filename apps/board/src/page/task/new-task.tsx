import type { NewTask, Task } from "@tasks/core";
import type { JSX } from "preact";
import { Problem, submitOnControlEnter, useAction } from "../parts/action.js";
import { post } from "../state/server.js";
import { normalPriority, priorityNames } from "../state/stages.js";

function dialog(): HTMLDialogElement | null {
  return document.querySelector("dialog");
}

export function openNewTask(): void {
  dialog()?.showModal();
}

function taskOf(form: HTMLFormElement): NewTask {
  const fields = new FormData(form);
  const text = (name: string): string => String(fields.get(name)).trim();
  const parts = (name: string, separator: RegExp): string[] =>
    text(name).split(separator).filter(Boolean);
  return {
    subject: text("subject"),
    description: text("description"),
    priority: Number(text("priority")),
    labels: parts("labels", /\s*,\s*/),
    blockedBy: parts("after", /[\s,]+/),
    parent: text("parent") || undefined,
  };
}

/** What was typed stays until the task is added, through a refusal or a closing of the dialog. */
export function NewTaskDialog(): JSX.Element {
  const action = useAction();

  function submit(event: Event): void {
    event.preventDefault();
    const form = event.currentTarget as HTMLFormElement;
    void action.perform(async () => {
      const task = await post<Task>("tasks", taskOf(form));
      form.reset();
      dialog()?.close();
      return `Added #${task.id}`;
    });
  }

  return (
    <dialog aria-labelledby="new-task">
      <form onSubmit={submit} autocomplete="off">
        <h2 id="new-task">New task</h2>
        <label class="wide">
          Subject
          <input name="subject" required placeholder="What is to be done?" />
        </label>
        <label class="wide">
          Description
          <textarea
            name="description"
            rows={4}
            placeholder="Enough for another agent to act on"
            onKeyDown={submitOnControlEnter}
          />
        </label>
        <label>
          Priority
          <select name="priority">
            {priorityNames.map((name, value) => (
              <option
                key={name}
                value={value}
                ref={value === normalPriority ? makeDefault : undefined}
              >
                {name}
              </option>
            ))}
          </select>
        </label>
        <label>
          Labels
          <input name="labels" placeholder="api, docs" />
        </label>
        <label>
          Waits for
          <input name="after" placeholder="#3, #7" />
        </label>
        <label>
          Part of
          <input name="parent" placeholder="#2" />
        </label>
        <Problem message={action.error} />
        <p class="buttons">
          <button type="button" onClick={() => dialog()?.close()}>
            Cancel
          </button>
          <button type="submit" class="primary" aria-disabled={action.isBusy}>
            Add task
          </button>
        </p>
      </form>
    </dialog>
  );
}

function makeDefault(option: HTMLOptionElement | null): void {
  if (option) option.defaultSelected = true;
}
