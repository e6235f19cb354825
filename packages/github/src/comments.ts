import * as z from "zod/mini";
import type { NodeRef } from "./client.js";
import type { GitHubRepository } from "./repository.js";
import { actorFields, actorSchema, type Trust } from "./trust.js";

/** A comment by someone who is trusted, or one that `addComment` or `reply` wrote with this login. */
export interface Comment {
  id: string;
  author: string;
  body: string;
  /** Set only on a comment of this login's that was written with a key. */
  key?: string;
}

export const commentFields = `fullDatabaseId body viewerDidAuthor lastEditedAt author ${actorFields} editor ${actorFields}`;

export const commentShape = {
  fullDatabaseId: z.pipe(z.union([z.string(), z.number()]), z.transform(String)),
  body: z.string(),
  viewerDidAuthor: z.boolean(),
  lastEditedAt: z.nullable(z.string()),
  author: actorSchema,
  editor: actorSchema,
};

const commentSchema = z.object(commentShape);

/** At the very start, so that a quotation of the comment is not taken for it. */
const marker = /^<!-- tasks:([\w:.-]+) -->\s*/;

export function withKey(key: string, body: string): string {
  return `<!-- tasks:${key} -->\n${body}`;
}

/** Undefined for text that nobody trusted has written, or that someone else has edited. */
export async function toComment(
  raw: z.infer<typeof commentSchema>,
  trust: Trust,
): Promise<Comment | undefined> {
  const { fullDatabaseId: id, body, author, editor } = raw;
  const comment = { id, author: author?.login ?? "", body };
  const key = body.match(marker)?.[1];
  const isIntact = async (): Promise<boolean> =>
    raw.lastEditedAt === null || editor?.login === author?.login || trust(editor);
  if (!key) return (await trust(author)) && (await isIntact()) ? comment : undefined;
  // Anyone can copy a marker, so it counts only together with the author.
  if (!raw.viewerDidAuthor) return undefined;
  return { ...comment, key, body: (await isIntact()) ? body.replace(marker, "") : "" };
}

/** The conversation of an issue or a pull request, oldest first, without strangers' comments. */
export async function readComments(
  github: GitHubRepository,
  node: NodeRef,
  trust: Trust,
): Promise<Comment[]> {
  const comments: Comment[] = [];
  const list = { name: "comments", fields: commentFields };
  for (const raw of await github.client.listNodes(commentSchema, node, list)) {
    const comment = await toComment(raw, trust);
    if (comment) comments.push(comment);
  }
  return comments;
}

/** `key` is hidden in the comment, so that a later read finds it. It has letters, digits and `:._-`. */
export async function addComment(
  github: GitHubRepository,
  number: number,
  key: string,
  text: string,
): Promise<void> {
  const path = `${github.path}/issues/${number}/comments`;
  await github.client.write(z.object({}), "POST", path, { body: withKey(key, text) });
}

export async function editComment(
  github: GitHubRepository,
  { id, key = "" }: Comment,
  text: string,
): Promise<void> {
  const path = `${github.path}/issues/comments/${id}`;
  await github.client.write(z.object({}), "PATCH", path, { body: withKey(key, text) });
}
