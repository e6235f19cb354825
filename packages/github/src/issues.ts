import * as z from "zod/mini";
import { type Comment, readComments } from "./comments.js";
import { ignore } from "./errors.js";
import type { GitHubRepository } from "./repository.js";
import { type Actor, actorFields, actorSchema, createTrust } from "./trust.js";

/** It has no text, since anyone may have written that. See `readLabelledText`. */
export interface Issue {
  number: number;
  nodeId: string;
  url: string;
  isOpen: boolean;
  /** In lower case, since GitHub ignores the case of a label. */
  labels: string[];
}

const issueSchema = z.object({
  number: z.number(),
  node_id: z.string(),
  html_url: z.string(),
  state: z.string(),
  labels: z.array(z.union([z.string(), z.object({ name: z.string() })])),
  pull_request: z.optional(z.unknown()),
});

function toIssue({ number, node_id, html_url, state, labels }: z.infer<typeof issueSchema>): Issue {
  const names = labels.map((label) =>
    (typeof label === "string" ? label : label.name).toLowerCase(),
  );
  return { number, nodeId: node_id, url: html_url, isOpen: state === "open", labels: names };
}

/** The open issues with a label, whoever put it there. Oldest first. */
export async function listLabelledIssues(
  github: GitHubRepository,
  label: string,
): Promise<Issue[]> {
  const query = { labels: label, state: "open", direction: "asc" };
  const found = await github.client.list(issueSchema, `${github.path}/issues`, { query });
  return found.filter(({ pull_request }) => !pull_request).map(toIssue);
}

/** Undefined if it has been deleted. */
export function getIssue(github: GitHubRepository, number: number): Promise<Issue | undefined> {
  return github.client
    .get(issueSchema, `${github.path}/issues/${number}`)
    .then(toIssue, ignore("not_found"));
}

/** Those by people with write access, and this login's own. Oldest first. */
export function readIssueComments(github: GitHubRepository, { nodeId }: Issue): Promise<Comment[]> {
  return readComments(github, { id: nodeId, type: "Issue" }, createTrust(github));
}

export type LabelledText =
  | { kind: "trusted"; title: string; body: string; labelledAt: string }
  /** `no_event`: GitHub does not say who added the label, or not yet. `known`: it was added at `knownAt`. */
  | { kind: "known" | "no_event" | "untrusted_label" | "edited" };

const textSchema = z.object({
  title: z.string(),
  body: z.string(),
  bodyText: z.string(),
  author: actorSchema,
  lastEditedAt: z.nullable(z.string()),
  editor: actorSchema,
});

const eventSchema = z.object({
  __typename: z.string(),
  createdAt: z.string(),
  actor: actorSchema,
  label: z.optional(z.object({ name: z.string() })),
  currentTitle: z.optional(z.string()),
});

const events = {
  name: "timelineItems",
  filter: "itemTypes: [LABELED_EVENT, UNLABELED_EVENT, RENAMED_TITLE_EVENT]",
  fields: `__typename
    ... on LabeledEvent { createdAt actor ${actorFields} label { name } }
    ... on UnlabeledEvent { createdAt actor ${actorFields} label { name } }
    ... on RenamedTitleEvent { createdAt actor ${actorFields} currentTitle }`,
};

/** Unicode's tag characters spell out text that a model reads and no page shows. */
const invisible = /[\u{e0000}-\u{e007f}]/gu;

const editSchema = z.object({ editedAt: z.string(), editor: actorSchema });
const edits = { name: "userContentEdits", fields: `editedAt editor ${actorFields}` };

/** An issue's text, if a person with write access added the label and nobody else has edited it since. */
export async function readLabelledText(
  github: GitHubRepository,
  { nodeId }: Issue,
  label: string,
  knownAt?: string,
): Promise<LabelledText> {
  const { client } = github;
  const node = { id: nodeId, type: "Issue" } as const;
  const trust = createTrust(github);
  const labelled = (await client.listNodes(eventSchema, node, events)).findLast(
    (event) => event.label?.name.toLowerCase() === label.toLowerCase(),
  );
  if (labelled?.__typename !== "LabeledEvent") return { kind: "no_event" };
  if (labelled.createdAt === knownAt) return { kind: "known" };
  if (!(await trust(labelled.actor))) return { kind: "untrusted_label" };

  // After the label and before the history, so that the history has every edit between the two.
  const text = await client.getNode(
    textSchema,
    node,
    `title body bodyText author ${actorFields} lastEditedAt editor ${actorFields}`,
  );
  const timeline = await client.listNodes(eventSchema, node, events);
  const changes: { editedAt: string; editor: Actor }[] = [
    ...timeline
      .filter(({ currentTitle }) => currentTitle !== undefined)
      .map(({ createdAt, actor }) => ({ editedAt: createdAt, editor: actor })),
    ...(text.lastEditedAt
      ? [
          { editedAt: text.lastEditedAt, editor: text.editor },
          ...(await client.listNodes(editSchema, node, edits)),
        ]
      : []),
  ];
  for (const { editedAt, editor } of changes) {
    // Times are in whole seconds, so a tie counts as later.
    if (Date.parse(editedAt) >= Date.parse(labelled.createdAt) && !(await trust(editor)))
      return { kind: "edited" };
  }
  // The label vouches only for what the page shows, and Markdown can hide text, as in a comment.
  const body = (await trust(text.author)) ? text.body : text.bodyText;
  return {
    kind: "trusted",
    title: text.title.replace(invisible, ""),
    body: body.replace(invisible, ""),
    labelledAt: labelled.createdAt,
  };
}
