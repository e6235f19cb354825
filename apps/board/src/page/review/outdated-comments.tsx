import type { JSX } from "preact";
import { IconButton } from "../components/icon.js";
import { type Draft, findOutdatedDrafts } from "../state/drafts.js";

interface OutdatedComment {
  text: string;
  remove: () => void;
}

function findOutdatedComments({ taskId, version }: Draft<string>): OutdatedComment[] {
  const isOutdated = (draft: Draft<unknown>): boolean =>
    draft.taskId === taskId && draft.version !== version;
  const reasons = findOutdatedDrafts("reason", isOutdated).map((draft) => ({
    text: draft.value,
    remove: () => {
      draft.value = "";
    },
  }));
  const comments = findOutdatedDrafts("comments", isOutdated).flatMap((draft) =>
    draft.value
      .filter(({ text }) => text.trim())
      .map((comment) => ({
        text: `${comment.path}:${comment.line}: ${comment.text}`,
        remove: () => {
          draft.value = draft.value.filter((other) => other !== comment);
        },
      })),
  );
  return [...reasons, ...comments];
}

/** What was typed about other commits than the one that `reason` is for. */
export function OutdatedComments({ reason }: { reason: Draft<string> }): JSX.Element | null {
  const comments = findOutdatedComments(reason);
  if (comments.length === 0) return null;

  function keep({ text, remove }: OutdatedComment): void {
    reason.value = [reason.value, text].filter(Boolean).join("\n\n");
    remove();
  }

  return (
    <details class="outdated" open>
      <summary>Outdated: written about another version of the work, and not sent</summary>
      {comments.map((comment, index) => (
        <p key={index}>
          <span class="prose">{comment.text}</span>
          <button type="button" onClick={() => keep(comment)}>
            Add to the reason
          </button>
          <IconButton icon="close" label="Remove the outdated comment" onClick={comment.remove} />
        </p>
      ))}
    </details>
  );
}
