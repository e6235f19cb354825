import type { MiddlewareHandler } from "hono";

const maxKeys = 1000;

/**
 * Runs a request once for each `Idempotency-Key` header. A page that lost the response sends the
 * same key again and gets the first result, so a note or a task is not added twice.
 */
export function deduplicateRequests(): MiddlewareHandler {
  const results = new Map<string, Promise<{ status: number; body: string }>>();
  return async (context, next) => {
    const key = context.req.header("Idempotency-Key");
    if (key === undefined) return next();
    const earlier = results.get(key);
    if (earlier) {
      const { status, body } = await earlier;
      return new Response(body, { status, headers: { "Content-Type": "application/json" } });
    }
    const result = next().then(async () => ({
      status: context.res.status,
      body: await context.res.clone().text(),
    }));
    results.set(key, result);
    const [oldest = ""] = results.keys();
    if (results.size > maxKeys) results.delete(oldest);
    await result;
  };
}
