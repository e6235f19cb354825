import type { JSX } from "preact";
import { ErrorMessage, useAction } from "../components/action.js";
import { DraftArea, Form } from "../components/form.js";
import { formatCount } from "../components/format.js";
import { post } from "../state/api.js";
import { getDraft, sendDraft } from "../state/drafts.js";
import { closePanel, selectedTask } from "../state/route.js";
import { CommentBox } from "./comment-box.js";
import { verdictFormId } from "./comments.js";
import { OutdatedComments } from "./outdated-comments.js";

/** Approves or rejects the work at `head`, which is the commit whose diff is on screen. */
export function VerdictForm({ id, head }: { id: string; head: string }): JSX.Element {
  const reason = getDraft("reason", id, head);
  const comments = getDraft("comments", id, head);
  const written = comments.value.filter(({ text }) => text.trim());
  const action = useAction();

  function finish(message: string): string {
    if (selectedTask.value === id) closePanel();
    return message;
  }

  async function approve(): Promise<string> {
    if (written.length > 0 || reason.value.trim()) {
      throw new Error("Comments are sent only with a rejection. Remove them to approve.");
    }
    await post(`tasks/${id}/approve`, { head });
    comments.value = [];
    return finish(`Approved #${id}`);
  }

  async function reject(): Promise<string> {
    if (written.length === 0 && !reason.value.trim()) {
      throw new Error("Say what should change, here or in a comment on a line.");
    }
    await sendDraft(reason, (text) =>
      post(`tasks/${id}/reject`, { head, reason: text, comments: written }),
    );
    comments.value = comments.value.filter((comment) => comment.text && !written.includes(comment));
    return finish(`Rejected #${id}`);
  }

  return (
    <Form id={verdictFormId} class="verdict" onSubmit={() => action.run(reject)}>
      <ErrorMessage message={action.error} />
      <OutdatedComments reason={reason} />
      {comments.value.length > 0 ? (
        <details>
          <summary>
            {formatCount(written.length, "line comment")} to send with the rejection
          </summary>
          {comments.value.map((comment) => (
            <div key={`${comment.path}:${comment.line}:${comment.code}`}>
              <code>{`${comment.path}:${comment.line}`}</code>
              <CommentBox comment={comment} comments={comments} />
            </div>
          ))}
        </details>
      ) : (
        <p class="faint">To comment on a line, press its number.</p>
      )}
      <DraftArea label="Reason for rejecting" placeholder="What should change?" draft={reason} />
      <button type="submit" class="danger" aria-disabled={action.isBusy}>
        Reject
      </button>
      <button
        type="button"
        class="primary"
        aria-disabled={action.isBusy}
        onClick={() => action.run(approve)}
      >
        Approve
      </button>
    </Form>
  );
}
