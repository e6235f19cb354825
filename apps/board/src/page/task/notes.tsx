import type { Task } from "@tasks/core";
import type { JSX } from "preact";
import { ErrorMessage, useAction } from "../components/action.js";
import { Agent } from "../components/badges.js";
import { DraftArea, Form } from "../components/form.js";
import { PagedList } from "../components/paged-list.js";
import { Section } from "../components/panel.js";
import { Ago } from "../components/time.js";
import { postOnce } from "../state/api.js";
import { getDraft, sendDraft } from "../state/drafts.js";

function NoteForm({ id }: { id: string }): JSX.Element {
  const draft = getDraft("note", id);
  const action = useAction();

  async function addNote(): Promise<string> {
    await sendDraft(draft, (text) => postOnce(`tasks/${id}/notes`, { text }));
    return `Added a note to #${id}`;
  }

  return (
    <Form class="inline-form" onSubmit={() => action.run(addNote)}>
      <DraftArea label="New note" placeholder="A note for whoever works on this" draft={draft} />
      <ErrorMessage message={action.error} />
      <button type="submit" aria-disabled={action.isBusy}>
        Add note
      </button>
    </Form>
  );
}

export function Notes({ task }: { task: Task }): JSX.Element {
  return (
    <Section title="Notes" count={task.notes.length}>
      {!task.archived && <NoteForm id={task.id} />}
      <PagedList class="notes" items={task.notes.toReversed()} pageSize={20}>
        {(note, index) => (
          <li key={task.notes.length - index}>
            <p class="byline">
              <Agent name={note.author} />
              <Ago at={note.at} />
            </p>
            <p class="prose">{note.text}</p>
          </li>
        )}
      </PagedList>
    </Section>
  );
}
