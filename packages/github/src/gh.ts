import { execFile } from "node:child_process";
import { GitHubError } from "./errors.js";

export interface Request {
  method: string;
  path: string;
  body?: object;
  etag?: string;
  /** The reply is a log, and not JSON. */
  isText?: boolean;
}

export interface Reply {
  status: number;
  /** By name in lower case. */
  headers: Map<string, string>;
  body: string;
}

export interface GhOptions {
  /** Default: gh's own default host. */
  host?: string;
  /** Default: the process's. */
  env?: NodeJS.ProcessEnv;
  /** Ends the request in progress. */
  signal?: AbortSignal;
}

const timeoutMs = 60_000;
const maxReplyBytes = 128 * 2 ** 20;
const loggedOutExitCode = 4;
const allowEscapes = "--allow-escape-sequences";

/** Settings of the user's that would make gh prompt, or print something other than the reply. */
const unattended = {
  GH_PROMPT_DISABLED: "1",
  GH_NO_UPDATE_NOTIFIER: "1",
  GH_FORCE_TTY: undefined,
  GH_DEBUG: undefined,
  CLICOLOR_FORCE: undefined,
  NO_COLOR: "1",
};

/** Sends one request with `gh api`, which holds the login. Any HTTP status is a reply. */
export async function send(request: Request, options: GhOptions): Promise<Reply> {
  const { method, path, body, etag, isText } = request;
  const args = ["api", "--include", "--method", method, path];
  if (options.host) args.push("--hostname", options.host);
  if (etag) args.push("--header", `If-None-Match: ${etag}`);
  if (body) args.push("--input", "-");
  // Newer versions print no text with colour codes unless given this flag, which older ones refuse.
  if (isText && (await runGh(["api", "--help"], options)).stdout.includes(allowEscapes))
    args.push(allowEscapes);

  const { stdout, stderr, exitCode } = await runGh(args, options, body && JSON.stringify(body));
  const [head, status, lines = ""] = stdout.match(/^HTTP\/\S+ (\d{3})(.*?)\r?\n\r?\n/s) ?? [];
  if (exitCode === loggedOutExitCode)
    throw new GitHubError("logged_out", "gh is not logged in. Run gh auth login.");
  // gh also exits with 1 for a reply that has an error status, or GraphQL errors.
  if (!head || (isText && exitCode !== 0 && status === "200"))
    throw new GitHubError("unavailable", `GitHub cannot be reached. ${stderr.trim()}`);
  const headers = [...lines.matchAll(/^([\w-]+): (.*)$/gm)];
  return {
    status: Number(status),
    headers: new Map(headers.map(([, name = "", value = ""]) => [name.toLowerCase(), value])),
    body: stdout.slice(head.length),
  };
}

function runGh(
  args: string[],
  { env = process.env, signal }: GhOptions,
  input?: string,
): Promise<{ stdout: string; stderr: string; exitCode: number }> {
  const options = {
    env: { ...env, ...unattended },
    timeout: timeoutMs,
    maxBuffer: maxReplyBytes,
    signal,
  };
  return new Promise((resolve, reject) => {
    const child = execFile("gh", args, options, (error, stdout, stderr) => {
      const exitCode = error ? error.code : 0;
      if (typeof exitCode === "number") return resolve({ stdout, stderr, exitCode });
      if (exitCode === "ENOENT") {
        const advice = "Install it from https://cli.github.com, and run gh auth login.";
        return reject(new GitHubError("gh_missing", `This needs gh, the GitHub CLI. ${advice}`));
      }
      const cause = error?.killed ? `It got none within ${timeoutMs / 1000} s.` : error?.message;
      reject(new GitHubError("unavailable", `gh gave no answer. ${cause}`));
    });
    child.stdin?.on("error", () => {}).end(input);
  });
}
