import { execFile } from "node:child_process";
import type { Remote } from "@tasks/git";
import * as z from "zod/mini";
import { WorkError } from "../errors.js";

const repositorySchema = z.object({ full_name: z.string(), html_url: z.string() });

const commit = z.string().check(z.regex(/^[0-9a-f]{40,64}$/));

const pullSchema = z.object({
  number: z.number(),
  html_url: z.string(),
  state: z.string(),
  title: z.string(),
  body: z.nullable(z.string()),
  merged_at: z.nullable(z.string()),
  merge_commit_sha: z.nullish(commit),
  head: z.object({ sha: commit }),
  base: z.object({ ref: z.string() }),
});

export type Pull = z.infer<typeof pullSchema>;

const timeoutMs = 60_000;

/** Matches `https://host/owner/name.git`, `ssh://git@host:22/owner/name` and `git@host:owner/name`. */
const remoteUrl =
  /^(?:\w+:\/\/(?:[^/]*@)?([\w.-]+)(?::\d+)?\/|(?:[^/]*@)?([\w.-]+):\/?)([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/;

/** The GitHub repository behind a git remote, reached through `gh api`. */
export class GitHubRepository {
  private constructor(
    private readonly gh: Gh,
    /** As in `owner/name`. */
    readonly name: string,
    readonly url: string,
  ) {}

  /** Throws if `gh` is missing, is logged out or cannot see the repository. */
  static async open(remote: Remote): Promise<GitHubRepository> {
    const urls = await remote.getUrls();
    const [, urlHost, sshHost, path] = urls.map((url) => url.match(remoteUrl)).find(Boolean) ?? [];
    const host = urlHost ?? sshHost;
    const name = process.env.GH_REPO || path;
    if (!name) {
      throw new WorkError(
        "pull_request_failed",
        `The remote ${remote.name} does not have a GitHub address. Name the repository in GH_REPO, as OWNER/NAME.`,
      );
    }
    // A host name with no dot is an SSH alias, for which gh's default host is the best guess.
    const isHostKnown = !process.env.GH_HOST && host?.includes(".");
    const gh = { cwd: remote.repository.root, name, host: isHostKnown ? host : undefined };
    const found = await callApi(gh, repositorySchema, "GET", "repos/{owner}/{repo}");
    return new GitHubRepository(gh, found.full_name, found.html_url);
  }

  /** The pull requests from a branch of this repository, newest first. */
  listPulls(branch: string): Promise<Pull[]> {
    const head = `${this.name.split("/")[0]}:${branch}`;
    const query = new URLSearchParams({ head, state: "all", per_page: "100" });
    return callApi(this.gh, z.array(pullSchema), "GET", `repos/${this.name}/pulls?${query}`);
  }

  createPull(
    fields: Record<"title" | "body" | "head" | "base", string> & { draft: boolean },
  ): Promise<Pull> {
    return callApi(this.gh, pullSchema, "POST", `repos/${this.name}/pulls`, fields);
  }

  updatePull({ number }: Pull, fields: Record<"title" | "body" | "base", string>): Promise<Pull> {
    return callApi(this.gh, pullSchema, "PATCH", `repos/${this.name}/pulls/${number}`, fields);
  }
}

interface Gh {
  cwd: string;
  name: string;
  host?: string;
}

/** Settings of the user's that would make gh prompt, or print something other than JSON. */
const unattended = {
  GH_PROMPT_DISABLED: "1",
  GH_NO_UPDATE_NOTIFIER: "1",
  GH_FORCE_TTY: undefined,
  CLICOLOR_FORCE: undefined,
  NO_COLOR: "1",
};

async function callApi<Reply>(
  { cwd, name, host }: Gh,
  schema: z.ZodMiniType<Reply>,
  method: string,
  path: string,
  body?: object,
): Promise<Reply> {
  const args = ["api", "--method", method, path];
  if (host) args.push("--hostname", host);
  if (body) args.push("--input", "-");
  const options = {
    cwd,
    env: { ...process.env, ...unattended, GH_REPO: name },
    timeout: timeoutMs,
    maxBuffer: 64 * 2 ** 20,
  };
  const output = await new Promise<string>((resolve, reject) => {
    const child = execFile("gh", args, options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const message =
        error.code === "ENOENT"
          ? "A pull request needs gh, the GitHub CLI. Install it from https://cli.github.com, and run gh auth login."
          : error.killed
            ? `gh got no answer within ${timeoutMs / 1000} s.`
            : `The request to GitHub for ${name} failed. ${describeFailure(stdout, stderr)}`;
      reject(new WorkError("pull_request_failed", message));
    });
    child.stdin?.on("error", () => {}).end(body && JSON.stringify(body));
  });
  const reply = z.safeParse(schema, parseJson(output));
  if (reply.success) return reply.data;
  throw new WorkError("pull_request_failed", `The reply to ${method} ${path} is not GitHub's.`);
}

const failureSchema = z.object({ errors: z.array(z.object({ message: z.string() })) });

/** GitHub answers "Not Found" to someone who is not logged in, if the repository is private. */
const loginAdvice = "Check gh auth status, and log in with gh auth login if need be.";

/** gh prints only "Validation Failed" where the reply has the reasons. */
function describeFailure(stdout: string, stderr: string): string {
  const reasons = z.safeParse(failureSchema, parseJson(stdout)).data?.errors;
  const cause = stderr.trim();
  const more = reasons?.map(({ message }) => message) ?? [loginAdvice];
  return [cause, ...more.filter((line) => !cause.includes(line))].join("\n");
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
