import type { Task } from "@tasks/core";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Problem, submitOnControlEnter, useAction } from "../parts/action.js";
import { Agent } from "../parts/badges.js";
import { LongList } from "../parts/long-list.js";
import { Section } from "../parts/panel.js";
import { Ago } from "../parts/time.js";
import { post } from "../state/server.js";

/** Unsent notes, by task, so that a look at another task loses nothing. */
const drafts = new Map<string, string>();

function NoteForm({ id }: { id: string }): JSX.Element {
  const [text, setText] = useState(drafts.get(id) ?? "");
  const action = useAction();

  function edit(draft: string): void {
    drafts.set(id, draft);
    setText(draft);
  }

  function submit(event: Event): void {
    event.preventDefault();
    void action.perform(async () => {
      await post(`tasks/${id}/notes`, { text });
      if (drafts.get(id) === text) edit("");
      return `Added a note to #${id}`;
    });
  }

  return (
    <form class="note-form" onSubmit={submit}>
      <textarea
        aria-label="New note"
        placeholder="Leave a note for whoever takes this task"
        rows={2}
        value={text}
        onInput={(event) => edit(event.currentTarget.value)}
        onKeyDown={submitOnControlEnter}
      />
      <Problem message={action.error} />
      <button type="submit" aria-disabled={action.isBusy}>
        Add note
      </button>
    </form>
  );
}

export function Notes({ task }: { task: Task }): JSX.Element {
  return (
    <Section title="Notes" count={task.notes.length}>
      {!task.archived && <NoteForm id={task.id} />}
      <LongList class="notes" items={task.notes.toReversed()} step={20}>
        {(note, position) => (
          <li key={task.notes.length - position}>
            <p class="byline">
              <Agent name={note.author} />
              <Ago at={note.at} />
            </p>
            <p class="prose">{note.text}</p>
          </li>
        )}
      </LongList>
    </Section>
  );
}
