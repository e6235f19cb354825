import * as z from "zod/mini";
import { GitHubError } from "./errors.js";
import type { GitHubRepository } from "./repository.js";

const commit = z.string().check(z.regex(/^[0-9a-f]{40,64}$/));

const pullSchema = z.object({
  number: z.number(),
  node_id: z.string(),
  html_url: z.string(),
  state: z.string(),
  draft: z.optional(z.boolean()),
  title: z.string(),
  body: z.nullable(z.string()),
  closed_at: z.nullable(z.string()),
  merged_at: z.nullable(z.string()),
  merge_commit_sha: z.nullish(commit),
  head: z.object({ sha: commit, repo: z.nullable(z.object({ full_name: z.string() })) }),
  base: z.object({ ref: z.string() }),
});

/** With the field names of GitHub's REST API. */
export type Pull = z.infer<typeof pullSchema>;

/** The branch of a pull request. */
export interface Head {
  branch: string;
  /** The fork that has it, as in `owner/name`. Default: the repository itself. */
  repository?: string;
}

function formatHead(github: GitHubRepository, { branch, repository = github.name }: Head): string {
  return `${repository.split("/")[0]}:${branch}`;
}

/** The pull requests from a branch, in every state, newest first. */
export function listPulls(github: GitHubRepository, head: Head): Promise<Pull[]> {
  const query = { head: formatHead(github, head), state: "all" };
  return github.client.list(pullSchema, `${github.path}/pulls`, { query });
}

/**
 * It is safe to repeat: if the branch has an open pull request, that one is returned. Where the
 * repository has no drafts, as some private ones do not, `draft: "if_possible"` opens an ordinary one.
 */
export async function createPull(
  github: GitHubRepository,
  head: Head,
  fields: Record<"title" | "body" | "base", string> & { draft: boolean | "if_possible" },
): Promise<Pull> {
  const [owner, name] = (head.repository ?? github.name).split("/");
  // An owner's name does not tell its own repository from its fork.
  const isOwnFork = github.name.startsWith(`${owner}/`) && github.name !== `${owner}/${name}`;
  const body = {
    ...{ ...fields, draft: Boolean(fields.draft), head: formatHead(github, head) },
    ...(isOwnFork && { head_repo: head.repository }),
  };
  try {
    return await github.client.write(pullSchema, "POST", `${github.path}/pulls`, body);
  } catch (error) {
    const isRefused = error instanceof GitHubError && error.code === "refused";
    if (isRefused && fields.draft === "if_possible" && /\bdraft pull/i.test(error.message))
      return createPull(github, head, { ...fields, draft: false });
    // The reply may have been lost, or another machine may have been quicker.
    const pulls = await listPulls(github, head).catch(() => []);
    return pulls.find(({ state }) => state === "open") ?? Promise.reject(error);
  }
}

export function updatePull(
  github: GitHubRepository,
  { number }: Pull,
  fields: Partial<Record<"title" | "body" | "base", string>>,
): Promise<Pull> {
  return github.client.write(pullSchema, "PATCH", `${github.path}/pulls/${number}`, fields);
}

/** Takes a pull request out of draft. */
export async function markReady(github: GitHubRepository, { node_id: id }: Pull): Promise<void> {
  const query =
    "mutation($id: ID!) { markPullRequestReadyForReview(input: { pullRequestId: $id }) { clientMutationId } }";
  await github.client.write(z.object({}), "POST", "graphql", { query, variables: { id } });
}
