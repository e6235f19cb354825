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
  const summary = issue.peek("issue_dependencies_summary");
  if (isRecord(summary) && summary.blocked_by && !issue.has("blockedBy"))
    warn("it has blockers that the file does not name: use gh issue list --json blockedBy");
  return {
    id,
    subject: issue.requireText("title"),
    description: [issue.readProse("body"), url && `Source: ${url}`].filter(Boolean).join("\n\n"),
    ...state,
    owner,
    labels: readNames(issue, "labels", "name"),
    // The REST API gives only a count.
    notes: Array.isArray(issue.peek("comments")) ? readComments(issue, warn) : [],
    parent: readLinks(issue, "parent", warn)[0] ?? readParentUrl(issue),
    blockedBy: readLinks(issue, "blockedBy", warn),
    blocks: readLinks(issue, "blocking", warn),
    createdAt: issue.readTime("createdAt", warn),
    completedAt: state.status === "completed" ? issue.readTime("closedAt", warn) : undefined,
    otherFields: issue.listUnread(),
    locate: issue.locate,
  };
}

/** Reads a linked issue, a list of them, or a page such as `{"nodes": [], "totalCount": 0}`. */
function readLinks(issue: Fields, field: string, warn: (message: string) => void): string[] {
  const links = issue.readItems(field).flatMap((item) => {
    const page = isRecord(item.value) && "nodes" in item.value ? new Fields(item) : undefined;
    const nodes = page?.readItems("nodes") ?? [item];
    if (Number(page?.peek("totalCount")) > nodes.length) warn(`"${field}" is cut short`);
    return nodes;
  });
  return links.map((item) => {
    if (!isRecord(item.value)) return `${item.value}`;
    const link = new Fields(item);
    return toReference(issue, link.requireText("number"), link.readText("url"));
  });
}

/** The REST API names a parent only by its address. */
function readParentUrl(issue: Fields): string | undefined {
  const url = issue.readText("parent_issue_url");
  return url && toReference(issue, url.slice(url.lastIndexOf("/") + 1), url);
}

/** An issue of another repository is named by its address, as its number means another one here. */
function toReference(issue: Fields, number: string, url: string | undefined): string {
  const ownUrl = issue.peek("url");
  const isElsewhere = url && ownUrl && url !== `${ownUrl}`.replace(/\d+$/, number);
  return isElsewhere ? url : number;
}

/** Reads a list of objects such as `{"name": "bug"}`, which `--jq` may have reduced to strings. */
function readNames(issue: Fields, field: string, key: string): string[] {
  return issue
    .readItems(field)
    .map((item) => (isRecord(item.value) ? item : { ...item, value: { [key]: item.value } }))
    .flatMap((item) => new Fields(item).readText(key) ?? []);
}
