import type { AgentFailure } from "./agent.js";

type Kind = AgentFailure["kind"];

/** The first match wins. These come before the HTTP status, which is 400 or 429 for both. */
const specificPatterns: [RegExp, Kind][] = [
  // Codex's words for no credit. Gemini's for a rate limit are nearly the same.
  [/Quota exceeded\. Check your plan/, "auth"],
  // A spend cap, which ends with the month or when somebody raises it.
  [/reached your specified (?:\w+ )?API usage limits|SpendLimitExceeded/, "limit"],
  [/insufficient_quota|credit balance|billing_error|API key not valid|API_KEY_INVALID/i, "auth"],
  [
    /prompt.(?:is.)?too.long|context.?(?:length|window).?exceeded|context.?overflow|maximum context length/i,
    "context",
  ],
  [
    /exceeds? (?:the )?context (?:window|limit)|input token count.{0,40}exceeds the maximum/i,
    "context",
  ],
  [/model_?not_?found|model\b.{0,80}\b(?:not found|not supported|does not exist)/i, "model"],
];

const generalPatterns: [RegExp, Kind][] = [
  [/usage.?limit|rate.?limit|too many requests|quota|resource.?exhausted/i, "limit"],
  [/authenticat|unauthorized|not logged in|api.?key/i, "auth"],
  [/overloaded|high demand|server.?error|service unavailable|bad gateway/i, "outage"],
  [/ECONN|ENOTFOUND|ETIMEDOUT|EAI_AGAIN|fetch failed|error sending request/, "outage"],
  [
    /connection.?(?:error|failed|refused)|(?:cannot|unable to) connect|stream.?disconnected/i,
    "outage",
  ],
];

/**
 * Classifies an error that an agent reports about its model's API. Several agents give only a
 * message, so this has to read it. Never pass the model's own words.
 */
export function classifyFailure(message: string, status?: number | null): AgentFailure | undefined {
  const find = (patterns: [RegExp, Kind][]): Kind | undefined =>
    patterns.find(([pattern]) => pattern.test(message))?.[1];
  const httpStatus = status ?? Number(message.match(/(?:status|API Error):? (\d{3})\b/i)?.[1]);
  const kind =
    find(specificPatterns) ??
    (httpStatus >= 400 ? classifyStatus(httpStatus) : find(generalPatterns));
  return kind && { kind };
}

function classifyStatus(status: number): Kind | undefined {
  if (status === 429) return "limit";
  if (status === 401 || status === 402 || status === 403) return "auth";
  if (status === 404) return "model";
  return status === 408 || status >= 500 ? "outage" : undefined;
}

/** Adds the time of the reset to a limit. Other failures have none. */
export function withResetTime(
  failure: AgentFailure | undefined,
  resetsAt: number | undefined,
): AgentFailure | undefined {
  return failure?.kind === "limit" && resetsAt ? { ...failure, resetsAt } : failure;
}
