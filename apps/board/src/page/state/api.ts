import type { ErrorResponse } from "../../protocol.js";
import { getStoredSignal, token } from "./storage.js";

/** The request got no response, so it may or may not have taken effect. */
export class NetworkError extends Error {
  override readonly message = "The board did not respond. Is “tasks board” still running?";
}

export function buildUrl(path: string, query: Record<string, string> = {}): string {
  return `${path}?${new URLSearchParams({ ...query, token })}`;
}

async function fetchJson(url: string, options?: RequestInit): Promise<[Response, unknown]> {
  try {
    const response = await fetch(url, options);
    return [response, await response.json()];
  } catch {
    throw new NetworkError();
  }
}

function unwrap<Result>([response, body]: [Response, unknown]): Result {
  if (!response.ok) throw new Error((body as ErrorResponse).error.message);
  return body as Result;
}

export async function get<Result>(path: string, query?: Record<string, string>): Promise<Result> {
  return unwrap(await fetchJson(buildUrl(`api/${path}`, query)));
}

/** Idempotency keys of requests with no response yet. Sending the same request reuses its key. */
const pendingKeys = getStoredSignal<Record<string, string>>("pending-requests", {});

/** Resolves with the id of the task or run that the request acted on. */
export async function post(path: string, fields: object = {}): Promise<string> {
  const body = JSON.stringify(fields);
  const request = path + body;
  const key = pendingKeys.value[request] ?? crypto.randomUUID();
  pendingKeys.value = { ...pendingKeys.value, [request]: key };
  const result = await fetchJson(buildUrl(`api/${path}`), {
    method: "POST",
    headers: { "Content-Type": "application/json", "Idempotency-Key": key },
    body,
  });
  const { [request]: _, ...others } = pendingKeys.value;
  pendingKeys.value = others;
  return unwrap<{ id: string }>(result).id;
}
