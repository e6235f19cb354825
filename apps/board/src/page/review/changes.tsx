import { computed, signal } from "@preact/signals";
import type { Task } from "@tasks/core";
import type { JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { Diff, DiffFile, DiffSummary } from "../../protocol.js";
import { ErrorMessage } from "../components/action.js";
import { formatCount } from "../components/format.js";
import { PagedList } from "../components/paged-list.js";
import { get } from "../state/api.js";
import { getDraft } from "../state/drafts.js";
import { tasks } from "../state/list.js";
import { createQuery } from "../state/query.js";
import { FileDiff, LineCounts } from "./file-diff.js";
import { VerdictForm } from "./verdict-form.js";

const filesPerPage = 500;

/**
 * A diff is loaded when it is opened and when the person reloads it. Nothing else replaces it, not
 * even a reconnection, because an approval must be of the work that they have read.
 */
const request = signal<{ id: string; key: string } | undefined>(undefined);
const diffQuery = createQuery(
  () => request.value?.key,
  (key) => get<Diff>(`tasks/${key.split(" ")[0]}/diff`),
  { loadsOnce: true },
);
const result = computed(() =>
  diffQuery.value?.key === request.value?.key ? diffQuery.value : undefined,
);

// The server sends a new card for every change to a task, which makes the query run again.
const card = computed(() => tasks.value.items.get(request.value?.id ?? ""));
const latestQuery = createQuery(
  () => (card.value && result.value?.value ? result.value.key : undefined),
  (key) => get<DiffSummary>(`tasks/${key.split(" ")[0]}/diff-summary`),
);

/** The task's work is no longer the commit on screen. */
const isOutdated = computed(() => {
  const [shown, latest] = [result.value, latestQuery.value];
  return latest?.key === shown?.key && latest?.value?.head !== shown?.value?.head;
});

function loadDiff(id: string): void {
  request.value = { id, key: `${id} ${crypto.randomUUID()}` };
}

function FileIndex({ files }: { files: DiffFile[] }): JSX.Element {
  return (
    <div class="file-index">
      <PagedList class="links" items={files} pageSize={filesPerPage}>
        {(file, index) => (
          <li key={file.path}>
            <button
              type="button"
              class="quiet"
              title={file.path}
              onClick={() => document.getElementById(`file-${index}`)?.scrollIntoView()}
            >
              <span class="truncate">
                <bdi>{file.path}</bdi>
              </span>
              <LineCounts {...file} />
            </button>
          </li>
        )}
      </PagedList>
    </div>
  );
}

function Summary({ id, files }: { id: string; files: DiffFile[] }): JSX.Element {
  const sum = (field: "additions" | "deletions"): number =>
    files.reduce((total, file) => total + file[field], 0);
  const binary = files.filter((file) => file.binary).length;
  const tooLarge = files.filter((file) => !file.binary && !file.hunks).length;
  return (
    <div class="diff-summary">
      <b>{formatCount(files.length, "file")} changed</b>
      <LineCounts additions={sum("additions")} deletions={sum("deletions")} />
      {binary > 0 && <span class="faint">{formatCount(binary, "binary file")} not shown</span>}
      {tooLarge > 0 && (
        <span class="callout is-review">
          The diff is too large, so the lines of {formatCount(tooLarge, "file")} are left out. See{" "}
          <code>tasks diff {id}</code>.
        </span>
      )}
      <button type="button" class="quiet" onClick={() => loadDiff(id)}>
        Reload
      </button>
    </div>
  );
}

interface SinceVerdictProps {
  since: NonNullable<Diff["sinceVerdict"]>;
}

/** What a person who has judged this work before needs to read again. */
function SinceVerdict({ since: { approved, reason, files } }: SinceVerdictProps): JSX.Element {
  const when = `since you ${approved ? "approved" : "rejected"} it`;
  return (
    <>
      {reason && <p class="prose callout is-review">You had asked: {reason}</p>}
      {files?.length === 0 && <b>Nothing has changed {when}</b>}
      {files && files.length > 0 && (
        <section class="since-verdict" aria-label={`Changes ${when}`}>
          <p class="diff-summary">
            <b>
              {formatCount(files.length, "file")} changed {when}
            </b>
          </p>
          <PagedList class="files" items={files} pageSize={filesPerPage}>
            {(file, index) => <FileDiff key={file.path} id={`since-${index}`} file={file} />}
          </PagedList>
        </section>
      )}
    </>
  );
}

/** A task's diff by file, with line comments, approval and rejection if it waits for review. */
export function Changes({ task }: { task: Task }): JSX.Element {
  const { id } = task;
  useLayoutEffect(() => {
    loadDiff(id);
    return () => {
      request.value = undefined;
    };
  }, [id]);

  const { value: diff, error } = (request.value?.id === id && result.value) || {};
  const reload = (
    <button type="button" onClick={() => loadDiff(id)}>
      Reload
    </button>
  );
  if (error) return <ErrorMessage message={error}>{reload}</ErrorMessage>;
  if (!diff) return <p class="faint">Loading the changes…</p>;

  const isInReview = task.attention === "review";
  const comments = isInReview ? getDraft("comments", id, diff.head) : undefined;
  return (
    <>
      {isOutdated.value && (
        <ErrorMessage message="The work has changed since you opened this diff.">
          {reload}
        </ErrorMessage>
      )}
      {diff.sinceVerdict && <SinceVerdict since={diff.sinceVerdict} />}
      <Summary id={id} files={diff.files} />
      <div class="diff">
        {diff.files.length > 1 && <FileIndex files={diff.files} />}
        <div class="diff-files">
          <PagedList class="files" items={diff.files} pageSize={filesPerPage}>
            {(file, index) => (
              <FileDiff key={file.path} id={`file-${index}`} file={file} comments={comments} />
            )}
          </PagedList>
        </div>
      </div>
      {isInReview && diff.head && <VerdictForm id={id} head={diff.head} />}
    </>
  );
}
