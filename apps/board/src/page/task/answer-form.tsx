import type { JSX } from "preact";
import { ErrorMessage, useAction } from "../components/action.js";
import { DraftArea, Form, sendDraft } from "../components/form.js";
import { getStoredSignal } from "../state/storage.js";
import { useGuardedPost } from "./seen-state.js";

export function AnswerForm({ id, question }: { id: string; question: string }): JSX.Element {
  const draft = getStoredSignal(`answer:${id}`, "");
  const action = useAction();
  const post = useGuardedPost({ hold: question });

  async function answer(): Promise<string> {
    await sendDraft(draft, (text) => post(`tasks/${id}/answer`, { text }));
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
