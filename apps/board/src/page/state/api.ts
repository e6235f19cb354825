import type { ErrorResponse } from "../../protocol.js";
import { forgetServer, getToken, verifyServer } from "./server-identity.js";
import { createStoredSignal } from "./storage.js";

/** The request got no response. */
export class NetworkError extends Error {
  override readonly message = "The board did not respond. Is “tasks board” still running?";
  /** If it was, it may have taken effect. */
  readonly wasSent: boolean;

  constructor({ wasSent = false } = {}) {
    super();
    this.wasSent = wasSent;
  }
}

/** The server refused the request. */
export class RefusalError extends Error {
  readonly code: string;

  constructor({ error }: ErrorResponse) {
    super(error.message);
    this.code = error.code;
  }
}

export function buildUrl(path: string, query: Record<string, string> = {}): string {
  return `${path}?${new URLSearchParams({ ...query, token: getToken() })}`;
}

async function fetchJson<Result>(
  path: string,
  query?: Record<string, string>,
  options?: RequestInit,
): Promise<Result> {
  if ((await verifyServer()) !== "verified") throw new NetworkError();
  const response = await fetch(buildUrl(`api/${path}`, query), options).catch(() => forgetServer());
  const body = response && (await response.json().catch(() => undefined));
  if (!response || body === undefined) throw new NetworkError({ wasSent: true });
  if (!response.ok) throw new RefusalError(body);
  return body;
}

export function get<Result>(path: string, query?: Record<string, string>): Promise<Result> {
  return fetchJson(path, query);
}

/** Resolves with the id of the task or run that the request acted on. */
export async function post(path: string, fields: object = {}, headers = {}): Promise<string> {
  const result = await fetchJson<{ id: string }>(
    path,
    {},
    {
      method: "POST",
      headers: { "Content-Type": "application/json", ...headers },
      body: JSON.stringify(fields),
    },
  );
  return result.id;
}

/** The idempotency key of each request that has had no response yet. */
const pendingKeys = createStoredSignal<Record<string, string>>("pending-requests", {});

/** For a request that adds something. Sending it again after a lost response adds nothing more. */
export async function postOnce(path: string, fields: object): Promise<string> {
  const request = path + JSON.stringify(fields);
  const key = pendingKeys.value[request] ?? crypto.randomUUID();
  pendingKeys.value = { ...pendingKeys.value, [request]: key };
  let hasResponse = true;
  try {
    return await post(path, fields, { "Idempotency-Key": key });
  } catch (error) {
    hasResponse = !(error instanceof NetworkError);
    throw error;
  } finally {
    const { [request]: _, ...others } = pendingKeys.value;
    if (hasResponse) pendingKeys.value = others;
  }
}
