import type { JSX } from "preact";
import { detachedErrors, dismissError, ErrorMessage } from "../components/action.js";
import { formatCount } from "../components/format.js";
import { connection } from "../state/connection.js";
import { searchResult, searchText } from "../state/filters.js";
import { runs, tasks } from "../state/list.js";
import { OutdatedAnswers } from "../task/answer-form.js";
import { discardDraft, failedDrafts, reopenDraft, type TaskDraft } from "../task/task-drafts.js";

const connectionErrors: Record<string, string> = {
  lost: "The connection to “tasks board” is lost, so this may be out of date. Trying again…",
  refused: "This address is out of date. Open the one that “tasks board” printed last.",
};
const maxWarnings = 3;

function describeFailure({ taskId, edits, error }: TaskDraft): string {
  return `${taskId ? `Your edit of #${taskId}` : `New task “${edits.subject?.to ?? ""}”`}: ${error}`;
}

/** Errors that belong to no one control: the connection, unreadable files, late refusals. */
export function Banners(): JSX.Element {
  const warnings = [...tasks.value.warnings, ...runs.value.warnings];
  const omitted = warnings.length - maxWarnings;
  return (
    <div class="banners">
      <ErrorMessage message={connectionErrors[connection.value]} />
      <ErrorMessage message={searchText.value && searchResult.value?.error} />
      {warnings.slice(0, maxWarnings).map((warning) => (
        <ErrorMessage key={warning} message={warning} />
      ))}
      {omitted > 0 && (
        <ErrorMessage message={`“tasks doctor” lists ${formatCount(omitted, "more problem")}.`} />
      )}
      {detachedErrors.value.map((message) => (
        <ErrorMessage key={message} message={message}>
          <button type="button" onClick={() => dismissError(message)}>
            Dismiss
          </button>
        </ErrorMessage>
      ))}
      <OutdatedAnswers />
      {failedDrafts.value.map((draft) => (
        <ErrorMessage key={draft.key} message={describeFailure(draft)}>
          <button type="button" onClick={() => reopenDraft(draft)}>
            Reopen
          </button>
          <button type="button" onClick={() => discardDraft(draft.key)}>
            Discard
          </button>
        </ErrorMessage>
      ))}
    </div>
  );
}
