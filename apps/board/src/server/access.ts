import type { MiddlewareHandler } from "hono";
import { secureHeaders } from "hono/secure-headers";
import { timingSafeEqual } from "hono/utils/buffer";
import { BoardError } from "./errors.js";
import { type Credentials, createProof } from "./secrets.js";

// Any port is accepted, so that a tunnel can forward the board to a different one.
const loopbackHost = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i;

const [none, self] = [["'none'"], ["'self'"]];

export const setSecurityHeaders: MiddlewareHandler = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: none,
    scriptSrc: self,
    styleSrc: self,
    imgSrc: self,
    connectSrc: self,
    baseUri: none,
    formAction: none,
    frameAncestors: none,
  },
  referrerPolicy: "same-origin",
  strictTransportSecurity: false,
});

/**
 * Refuses other hosts, other origins and requests without the token. The token is in the query
 * string because a browser would send a cookie to every other port of this machine too.
 */
export function requireAccess(credentials: Credentials): MiddlewareHandler {
  return async (context, next) => {
    context.header("Cache-Control", "no-store");
    const { host = "", origin } = context.req.header();
    if (!loopbackHost.test(host)) {
      throw new BoardError("forbidden", "The board accepts only 127.0.0.1 and localhost.");
    }
    if (origin !== undefined && origin !== `http://${host}`) {
      throw new BoardError("forbidden", "The board accepts requests only from its own page.");
    }
    // The page asks for this before it sends its token to a server that it has not yet checked.
    if (context.req.path === "/proof") {
      return context.json(createProof(credentials, context.req.query("nonce") ?? ""));
    }
    if (!(await timingSafeEqual(credentials.token, context.req.query("token") ?? ""))) {
      throw new BoardError(
        "unauthorized",
        "The token is missing or out of date. Open the address that `tasks board` printed last.",
      );
    }
    return next();
  };
}
