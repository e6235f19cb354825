import * as z from "zod/mini";
import { GitHubError } from "./errors.js";
import type { Reply, Request } from "./gh.js";

const text = z.optional(z.string());

const failureSchema = z.object({
  message: text,
  documentation_url: text,
  errors: z.optional(z.array(z.union([z.string(), z.object({ message: text, type: text })]))),
});

export function parseJson(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** The error that a reply stands for, if any. GraphQL reports its errors with the status 200. */
export function findFailure({ method, path }: Request, reply: Reply): GitHubError | undefined {
  const { status, headers } = reply;
  if (status < 400 && path !== "graphql") return undefined;
  const failure = z.safeParse(failureSchema, parseJson(reply.body)).data;
  const errors = (failure?.errors ?? []).map((error) =>
    typeof error === "string" ? { message: error, type: undefined } : error,
  );
  if (status < 400 && errors.length === 0) return undefined;

  const types = errors.map(({ type }) => type);
  const reasons = [failure?.message, ...errors.map(({ message }) => message)].filter(Boolean);
  const cause = `GitHub refused ${method} ${path.split("?")[0]}: ${reasons.join(". ") || status}`;
  const create = (code: GitHubError["code"], advice = ""): GitHubError =>
    new GitHubError(code, `${cause.replace(/\.?$/, ".")} ${advice}`.trim());

  const isLimit =
    headers.has("retry-after") ||
    headers.get("x-ratelimit-remaining") === "0" ||
    failure?.documentation_url?.includes("rate-limit");
  const isLimitType = types.some((type) => type?.startsWith("RATE_LIMIT"));
  if (status === 429 || ([200, 403].includes(status) && isLimit) || isLimitType)
    return create("rate_limited");
  if (status === 401) return create("logged_out", "Run gh auth login.");
  if (status === 403 || types.includes("FORBIDDEN") || types.includes("INSUFFICIENT_SCOPES")) {
    const needed =
      headers.get("x-accepted-github-permissions") || headers.get("x-accepted-oauth-scopes");
    const advice = needed ? `The login needs the permission ${needed}. ` : "";
    return create("forbidden", `${advice}Check gh auth status.`);
  }
  // GitHub answers "Not Found" to someone who may not see a private repository.
  if (status === 404 || status === 410 || types.includes("NOT_FOUND"))
    return create("not_found", "Check gh auth status, and log in with gh auth login if need be.");
  return create(status >= 500 ? "unavailable" : "refused");
}
