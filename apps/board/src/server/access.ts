import { timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { BoardError } from "./errors.js";

// Any port will do, so that a tunnel can forward the board to another.
const loopbackHost = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i;

export const securityHeaders = new Map([
  [
    "Content-Security-Policy",
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
      "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  ],
  ["Cross-Origin-Opener-Policy", "same-origin"],
  ["Cross-Origin-Resource-Policy", "same-origin"],
  ["Referrer-Policy", "same-origin"],
  ["X-Content-Type-Options", "nosniff"],
  ["Cache-Control", "no-store"],
]);

/**
 * The address of a request that may be answered. The token comes in each one and not in a cookie,
 * which the browser would also send to every other port of this machine.
 */
export function admit(request: IncomingMessage, token: string): URL {
  const { host = "", origin } = request.headers;
  if (!loopbackHost.test(host)) {
    throw new BoardError("forbidden", "The board answers only to 127.0.0.1 and localhost.");
  }
  if (origin !== undefined && origin !== `http://${host}`) {
    throw new BoardError("forbidden", "The board answers only to its own page.");
  }
  const url = URL.parse(request.url ?? "", "http://localhost");
  const [given, wanted] = [Buffer.from(url?.searchParams.get("token") ?? ""), Buffer.from(token)];
  if (!url || given.length !== wanted.length || !timingSafeEqual(given, wanted)) {
    throw new BoardError(
      "unauthorized",
      "The token is missing or out of date. Open the address that `tasks board` printed.",
    );
  }
  return url;
}
