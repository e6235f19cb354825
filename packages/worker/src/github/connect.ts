import { Remote, Repository } from "@tasks/git";
import {
  type Address,
  type ClientOptions,
  GitHubRepository,
  type Head,
  parseRemoteUrl,
} from "@tasks/github";
import { WorkError } from "../errors.js";
import type { CheckedOptions } from "../options.js";

/** The share of the hourly quota that a worker leaves to the user's other tools. */
const reserve = 0.2;

/** The git remote that takes the pushes, and the repository on GitHub that takes the pull requests. */
export interface Connection {
  remote: Remote;
  github: GitHubRepository;
  getHead(branch: string): Head;
}

/** Throws if gh is missing, is logged out or cannot see the repository. */
export async function connect(remote: Remote, options: ClientOptions = {}): Promise<Connection> {
  const { GH_REPO, GH_HOST } = process.env;
  const upstream = await findAddress(remote.upstream);
  const pushed = remote.upstream === remote ? upstream : await findAddress(remote);
  const [, namedHost, name = upstream?.name] = GH_REPO?.match(/^(?:(.+)\/)?([^/]+\/[^/]+)$/) ?? [];
  if (!name) {
    throw new WorkError(
      "pull_request_failed",
      `The remote ${remote.upstream.name} does not have a GitHub address. Name the repository in GH_REPO, as OWNER/NAME.`,
    );
  }
  const host = namedHost ?? (GH_HOST || upstream?.host);
  const github = await GitHubRepository.open({ ...options, name, host });
  const isFork = pushed?.name.toLowerCase() !== upstream?.name.toLowerCase();
  const repository = isFork ? pushed?.name : undefined;
  return { remote, github, getHead: (branch) => ({ branch, repository }) };
}

/** For a worker that follows GitHub. `start` is the remote-tracking branch that a new plan starts from. */
export async function connectWorker(
  { cwd, remote: name = "origin", clock }: CheckedOptions,
  signal: AbortSignal,
  notify: (message: string) => void,
): Promise<Connection & { start: string }> {
  if (!Repository.exists(cwd))
    throw new WorkError(
      "no_repository",
      `Pull requests need a git repository, and ${cwd} is not in one.`,
    );
  const remote = await Remote.open(await Repository.open(cwd), name, signal, notify);
  const connection = await connect(await remote.useChosenUpstream(), { reserve, signal, clock });
  const { defaultBranch } = connection.github;
  const start = await remote.upstream.track(defaultBranch);
  if (start.commit) return { ...connection, start: start.name };
  const message = `The remote ${remote.upstream.name} has no branch named "${defaultBranch}". Push it first.`;
  throw new WorkError("remote_unavailable", message);
}

async function findAddress(remote: Remote): Promise<Address | undefined> {
  for (const url of await remote.getUrls()) {
    const address = await parseRemoteUrl(url);
    if (address) return address;
  }
  return undefined;
}
