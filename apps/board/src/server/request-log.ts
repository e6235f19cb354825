import type { MiddlewareHandler } from "hono";
import { BoardError } from "./errors.js";

const maxKeys = 1000;

/** The responses to requests with an `Idempotency-Key` header, for a page that lost one. */
export class RequestLog {
  readonly #responses = new Map<string, Promise<{ status: number; body: string }>>();

  /** Runs a request once for each key, so that a note or a task is not added twice. */
  readonly deduplicate: MiddlewareHandler = async (context, next) => {
    const key = context.req.header("Idempotency-Key");
    if (key === undefined) return next();
    if (this.#responses.has(key)) return this.replay(key);
    const response = next().then(async () => ({
      status: context.res.status,
      body: await context.res.clone().text(),
    }));
    this.#responses.set(key, response);
    const [oldest = ""] = this.#responses.keys();
    if (this.#responses.size > maxKeys) this.#responses.delete(oldest);
    await response;
  };

  /** The response to an earlier request, once it has one. */
  async replay(key: string): Promise<Response> {
    const earlier = await this.#responses.get(key);
    if (!earlier) {
      throw new BoardError(
        "not_found",
        "It is unknown whether this was saved. Check the list before you send it again.",
      );
    }
    const { status, body } = earlier;
    return new Response(body, { status, headers: { "Content-Type": "application/json" } });
  }
}
