import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { LineComment } from "../../requests.js";
import { IconButton } from "../components/icon.js";
import type { Draft } from "../state/drafts.js";
import { isSameLine, verdictFormId } from "./comments.js";

interface CommentBoxProps {
  comment: LineComment;
  comments: Draft<LineComment[]>;
  takesFocus?: boolean;
}

/** Edits one line comment. It is saved as it is typed, and sent with the rejection. */
export function CommentBox({ comment, comments, takesFocus }: CommentBoxProps): JSX.Element {
  const input = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (takesFocus) input.current?.focus();
  }, [takesFocus]);

  return (
    <div class="comment-box">
      <textarea
        ref={input}
        form={verdictFormId}
        aria-label={`Comment on ${comment.path}:${comment.line}`}
        placeholder="What should change here?"
        rows={1}
        value={comment.text}
        onInput={({ currentTarget: { value: text } }) => {
          comments.value = comments.value.map((other) =>
            isSameLine(other, comment) ? { ...other, text } : other,
          );
        }}
      />
      <IconButton
        icon="close"
        label="Remove the comment"
        onClick={() => {
          comments.value = comments.value.filter((other) => !isSameLine(other, comment));
        }}
      />
    </div>
  );
}
