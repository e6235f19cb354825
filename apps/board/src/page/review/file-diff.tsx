import { useComputed } from "@preact/signals";
import { Fragment, type JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { DiffFile, DiffHunk } from "../../protocol.js";
import type { LineComment } from "../../requests.js";
import { formatCount, formatNumber } from "../components/format.js";
import { Icon } from "../components/icon.js";
import type { Draft } from "../state/drafts.js";
import { CommentBox } from "./comment-box.js";
import { isSameLine, type LineRef } from "./comments.js";

const pageSize = 400;
/** Matches `.diff-line` in review.css. It reserves space for lines that are not rendered yet. */
const lineHeight = 20;

interface Row {
  kind: "added" | "removed" | "context" | "meta";
  code: string;
  oldLine?: number;
  newLine?: number;
}

function* listRows(hunks: DiffHunk[]): Generator<Row> {
  for (const { oldStart, newStart, lines } of hunks) {
    let [oldLine, newLine] = [oldStart, newStart];
    if (oldStart > 1 || newStart > 1) yield { kind: "meta", code: " ⋯" };
    for (const code of lines) {
      if (code.startsWith("+")) yield { kind: "added", code, newLine: newLine++ };
      else if (code.startsWith("-")) yield { kind: "removed", code, oldLine: oldLine++ };
      else if (code.startsWith("\\")) yield { kind: "meta", code };
      else yield { kind: "context", code, oldLine: oldLine++, newLine: newLine++ };
    }
  }
}

interface FileDiffProps {
  file: DiffFile;
  /** Absent when the task is not waiting for review. */
  comments?: Draft<LineComment[]>;
}

function Lines({ file: { path }, rows, comments }: FileDiffProps & { rows: Row[] }): JSX.Element {
  // Compared as JSON, so that typing a comment renders only its own file again.
  const json = useComputed(() =>
    JSON.stringify(comments?.value.filter((comment) => comment.path === path) ?? []),
  );
  const own: LineComment[] = JSON.parse(json.value);
  const [justOpened, setJustOpened] = useState<LineRef>();

  function openComment(ref: LineRef): void {
    if (!comments || own.some((comment) => isSameLine(comment, ref))) return;
    comments.value = [...comments.value, { ...ref, text: "" }];
    setJustOpened(ref);
  }

  return (
    <>
      {rows.map(({ kind, code, oldLine, newLine }, index) => {
        const line = newLine ?? oldLine;
        const ref = { path, line: line ?? 0, code };
        const comment = own.find((candidate) => isSameLine(candidate, ref));
        const numbers = (
          <>
            <span data-line={oldLine} />
            <span data-line={newLine} />
          </>
        );
        return (
          <Fragment key={index}>
            <div class={`diff-line ${kind}`}>
              {comments && line ? (
                <button
                  type="button"
                  class="line-numbers"
                  aria-label={`Comment on ${kind === "removed" ? "removed " : ""}line ${line}`}
                  onClick={() => openComment(ref)}
                >
                  {numbers}
                </button>
              ) : (
                <span class="line-numbers">{numbers}</span>
              )}
              <code class="sign">{code.charAt(0)}</code>
              <code>{code.slice(1)}</code>
            </div>
            {comments && comment && (
              <CommentBox
                comment={comment}
                comments={comments}
                takesFocus={justOpened !== undefined && isSameLine(justOpened, ref)}
              />
            )}
          </Fragment>
        );
      })}
    </>
  );
}

/** Renders its lines only once it is near the screen, so a diff of any size opens quickly. */
function LazyLines(props: FileDiffProps): JSX.Element {
  const rows = useMemo(() => [...listRows(props.file.hunks ?? [])], [props.file]);
  const [limit, setLimit] = useState(pageSize);
  const [isNear, setNear] = useState(false);
  const element = useRef<HTMLDivElement>(null);

  useEffect(() => {
    if (!element.current || isNear) return;
    const observer = new IntersectionObserver(
      (entries) => setNear(entries.some(({ isIntersecting }) => isIntersecting)),
      { root: element.current.closest(".diff-files"), rootMargin: "600px" },
    );
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [isNear]);

  const shown = useMemo(() => rows.slice(0, limit), [rows, limit]);
  const remaining = rows.length - limit;
  return (
    <>
      <div ref={element} style={{ minHeight: `${shown.length * lineHeight}px` }}>
        {isNear && <Lines key={props.comments?.key} {...props} rows={shown} />}
      </div>
      {remaining > 0 && (
        <button type="button" class="quiet more" onClick={() => setLimit(limit + 5 * pageSize)}>
          Show more ({formatCount(remaining, "line")} left)
        </button>
      )}
    </>
  );
}

export function LineCounts(props: { additions: number; deletions: number }): JSX.Element {
  return (
    <span class="line-counts">
      {props.additions > 0 && <span class="additions">+{formatNumber(props.additions)}</span>}
      {props.deletions > 0 && <span class="deletions">−{formatNumber(props.deletions)}</span>}
    </span>
  );
}

function explainNoLines({ binary, hunks }: DiffFile): string | undefined {
  if (binary) return "Binary file, not shown.";
  if (!hunks) return "Not shown, because the diff is too large.";
  return hunks.length === 0 ? "No lines changed." : undefined;
}

export function FileDiff({ file, comments, id }: FileDiffProps & { id: string }): JSX.Element {
  const { path, oldPath, change, mode } = file;
  const explanation = explainNoLines(file);
  return (
    <li id={id}>
      <details class="file-diff" open>
        <summary>
          <Icon name="chevron" />
          <code class="file-path">{oldPath ? `${oldPath} → ${path}` : path}</code>
          {change && <span class="label">{change}</span>}
          {oldPath && <span class="label">renamed</span>}
          {mode && <span class="label">{`mode ${mode.from} → ${mode.to}`}</span>}
          <LineCounts {...file} />
        </summary>
        {explanation ? (
          <p class="faint">{explanation}</p>
        ) : (
          <LazyLines file={file} comments={comments} />
        )}
      </details>
    </li>
  );
}
