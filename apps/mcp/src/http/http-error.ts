import type { RequestId } from "@modelcontextprotocol/server";

/** Rejects a request before it reaches an agent. */
export class HttpError extends Error {
  readonly status: number;
  readonly #details: { code?: number; data?: unknown };

  constructor(status: number, message: string, details: { code?: number; data?: unknown } = {}) {
    super(message);
    this.status = status;
    this.#details = details;
  }

  get headers(): Record<string, string> {
    const challenge = this.status === 401 && { "www-authenticate": "Bearer" };
    return { "content-type": "application/json", ...challenge };
  }

  toBody(id: RequestId | null = null): string {
    const { code = -32000, data } = this.#details;
    return JSON.stringify({ jsonrpc: "2.0", id, error: { code, message: this.message, data } });
  }
}
