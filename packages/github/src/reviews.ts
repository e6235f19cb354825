import * as z from "zod/mini";
import { pageFields, pageInfoSchema } from "./client.js";
import {
  type Comment,
  commentFields,
  commentShape,
  readComments,
  toComment,
  withKey,
} from "./comments.js";
import type { Pull } from "./pulls.js";
import type { GitHubRepository } from "./repository.js";
import { createTrust } from "./trust.js";

/** The comments on one place in the change, without strangers'. */
export interface Thread {
  /** That of its first comment. */
  id: string;
  path: string;
  /** Absent for a comment on a whole file. */
  line?: number;
  /** The lines have changed since, and `line` is where they were. */
  isOutdated: boolean;
  isResolved: boolean;
  comments: (Comment & { review?: string })[];
}

/** One review, or one comment in the conversation, that may ask for something. */
export interface Feedback {
  kind: "review" | "comment";
  id: string;
  author: string;
  body: string;
  /** The unresolved threads in which it has a comment. */
  threads: Thread[];
  /** It asks for nothing any more. A push can dismiss the very review that it answers. */
  isDismissed?: boolean;
}

const reviewSchema = z.object({
  ...commentShape,
  state: z.string(),
  authorCanPushToRepository: z.boolean(),
});

const lineCommentFields = `${commentFields} state pullRequestReview { fullDatabaseId }`;
const lineCommentSchema = z.object({
  ...commentShape,
  state: z.string(),
  pullRequestReview: z.nullable(z.object({ fullDatabaseId: commentShape.fullDatabaseId })),
});

const threadFields = `id path line originalLine isOutdated isResolved comments(first: 100) { nodes { ${lineCommentFields} } ${pageFields} }`;
const threadSchema = z.object({
  id: z.string(),
  path: z.string(),
  line: z.nullable(z.number()),
  originalLine: z.nullable(z.number()),
  isOutdated: z.boolean(),
  isResolved: z.boolean(),
  comments: z.object({ nodes: z.array(lineCommentSchema), pageInfo: pageInfoSchema }),
});

/**
 * What people with write access, and the named bots, have said on a pull request. It is all or an
 * error. An approval with no line comments is left out.
 */
export async function readFeedback(
  github: GitHubRepository,
  pull: Pull,
  { bots = [] }: { bots?: string[] } = {},
): Promise<{ feedback: Feedback[]; threads: Thread[] }> {
  const { client } = github;
  const node = { id: pull.node_id, type: "PullRequest" } as const;
  // Reviews first: one that is submitted meanwhile is then missed whole, and not read in part.
  const reviews = await client.listNodes(reviewSchema, node, {
    name: "reviews",
    fields: `${commentFields} state authorCanPushToRepository`,
  });
  const writers = reviews.flatMap(({ author, authorCanPushToRepository }) =>
    author && authorCanPushToRepository ? author.login : [],
  );
  const trust = createTrust(github, bots, writers);

  const threads: Thread[] = [];
  const threadList = { name: "reviewThreads", fields: threadFields };
  for (const raw of reviews.length > 0
    ? await client.listNodes(threadSchema, node, threadList)
    : []) {
    const all = raw.comments.pageInfo.hasNextPage
      ? await client.listNodes(
          lineCommentSchema,
          { id: raw.id, type: "PullRequestReviewThread" },
          { name: "comments", fields: lineCommentFields },
        )
      : raw.comments.nodes;
    const comments: Thread["comments"] = [];
    // A login sees its own comments that are not submitted yet.
    for (const each of all.filter(({ state }) => state !== "PENDING")) {
      const comment = await toComment(each, trust);
      if (comment) comments.push({ ...comment, review: each.pullRequestReview?.fullDatabaseId });
    }
    const { path, isOutdated, isResolved } = raw;
    const [id, line] = [all[0]?.fullDatabaseId, raw.line ?? raw.originalLine ?? undefined];
    if (id) threads.push({ id, path, line, isOutdated, isResolved, comments });
  }

  const feedback: Feedback[] = [];
  for (const raw of reviews.filter(({ state }) => state !== "PENDING")) {
    const review = await toComment(raw, trust);
    if (!review) continue;
    const own = threads.filter(
      ({ isResolved, comments }) =>
        !isResolved && comments.some((each) => each.review === review.id && !each.key),
    );
    if (own.length > 0 || (review.body.trim() && raw.state !== "APPROVED"))
      feedback.push({
        kind: "review",
        ...review,
        threads: own,
        isDismissed: raw.state === "DISMISSED",
      });
  }
  for (const comment of await readComments(github, node, trust))
    if (!comment.key) feedback.push({ kind: "comment", ...comment, threads: [] });
  return { feedback, threads };
}

/** `key` is as for `addComment`. */
export async function reply(
  github: GitHubRepository,
  { number }: Pull,
  { id }: Thread,
  key: string,
  text: string,
): Promise<void> {
  const path = `${github.path}/pulls/${number}/comments/${id}/replies`;
  await github.client.write(z.object({}), "POST", path, { body: withKey(key, text) });
}
