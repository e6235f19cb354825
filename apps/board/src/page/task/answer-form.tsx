import type { JSX } from "preact";
import { ErrorMessage, useAction } from "../components/action.js";
import { DraftArea, Form } from "../components/form.js";
import { post } from "../state/api.js";
import { findOutdatedDrafts, getDraft, sendDraft } from "../state/drafts.js";
import { tasks } from "../state/list.js";

export function AnswerForm({ id, question }: { id: string; question: string }): JSX.Element {
  const draft = getDraft("answer", id, question);
  const action = useAction();

  async function answer(): Promise<string> {
    await sendDraft(draft, (text) =>
      post(`tasks/${id}/answer`, { text, expect: { hold: question } }),
    );
    return `Answered #${id}`;
  }

  return (
    <Form class="inline-form is-question" onSubmit={() => action.run(answer)}>
      <p class="prose callout">{question}</p>
      <DraftArea label={`Your answer to #${id}`} placeholder="Your answer" draft={draft} />
      <ErrorMessage message={action.error} />
      <button type="submit" class="primary" aria-disabled={action.isBusy}>
        Answer
      </button>
    </Form>
  );
}

/** Hands back what was typed for a question that has since been answered or changed. */
export function OutdatedAnswers(): JSX.Element {
  const { isLoaded, items } = tasks.value;
  const drafts = findOutdatedDrafts(
    "answer",
    ({ taskId, version }) => isLoaded && items.get(taskId)?.hold !== version,
  );
  return (
    <>
      {drafts.map((draft) => (
        <ErrorMessage
          key={draft.key}
          message={`The question on #${draft.taskId} has been answered or changed since you typed: “${draft.value}”`}
        >
          <button
            type="button"
            onClick={() => {
              draft.value = "";
            }}
          >
            Dismiss
          </button>
        </ErrorMessage>
      ))}
    </>
  );
}
