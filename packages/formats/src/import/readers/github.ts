import { Fields, isRecord, type Located } from "../parsers/fields.js";
import { Source, type SourceTask } from "../source.js";
import { toKeyword, toTaskState } from "../status-and-priority.js";
import { readComments } from "./comments.js";

/** Reads the output of `gh issue list --json`, or the same issues from the REST API. */
export function readGitHub(issues: Located[]): Source {
  const source = new Source("github", "GitHub issues");
  let hasState = true;
  for (const issue of issues.map((record) => new Fields(record))) {
    hasState &&= issue.has("state");
    if (issue.peek("pull_request")) source.skip(`the pull request ${issue.peek("number")}`);
    else source.tasks.push(readTask(issue, source));
  }
  if (!hasState) source.warn('The issues have no "state" field, so all are read as open.');
  return source;
}

function readTask(issue: Fields, source: Source): SourceTask {
  const id = source.reserveId(issue.requireText("number"));
  const warn = (message: string): void => source.warn(`${id}: ${message}.`);
  const status = issue.readText("state");
  const isCancelled = ["notplanned", "duplicate"].includes(
    toKeyword(`${issue.peek("stateReason")}`),
  );
  const state = isCancelled
    ? toTaskState(issue.readText("stateReason"), warn, "cancelled")
    : toTaskState(status, warn);
  const [owner, ...otherAssignees] = readNames(issue, "assignees", "login");
  if (otherAssignees.length > 0) issue.keep("assignees");
  const url = issue.peek("html_url") ?? issue.peek("url");
  return {
    id,
    subject: issue.requireText("title"),
    description: [issue.readProse("body"), url && `Source: ${url}`].filter(Boolean).join("\n\n"),
    ...state,
    owner,
    labels: readNames(issue, "labels", "name"),
    // The REST API gives only a count.
    notes: Array.isArray(issue.peek("comments")) ? readComments(issue, warn) : [],
    blockedBy: [],
    createdAt: issue.readTime("createdAt", warn),
    completedAt: state.status === "completed" ? issue.readTime("closedAt", warn) : undefined,
    otherFields: issue.listUnread(),
    locate: issue.locate,
  };
}

/** Reads a list of objects such as `{"name": "bug"}`, which `--jq` may have reduced to strings. */
function readNames(issue: Fields, field: string, key: string): string[] {
  return issue
    .readItems(field)
    .map((item) => (isRecord(item.value) ? item : { ...item, value: { [key]: item.value } }))
    .flatMap((item) => new Fields(item).readText(key) ?? []);
}
