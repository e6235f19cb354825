import { TaskError } from "@tasks/core";
import { chooseTls } from "./tls.js";

/**
 * Parameters that hosted databases put in their URLs for other clients, such as libpq and Prisma.
 * Our client would send them to the server as settings, which the server refuses.
 */
const ignoredParameter =
  /^(pgbouncer|schema|supa|workaround|connection_limit|pool_timeout|socket_timeout|statement_cache_size|uselibpqcompat|keepalives\w*|tcp_user_timeout|fallback_application_name|sslcompression|sslsni|gssencmode=(disable|prefer))(=|$)/;

/** Checks a URL, and returns it in a form that the client accepts. */
export function normalizeUrl(url: string): string {
  assertUrl(url);
  const { sslmode, sslrootcert } = chooseTls(url);
  return withTls(url, sslmode, sslrootcert);
}

/** The URL with these TLS parameters in place of its own, and without the ignored parameters. */
export function withTls(url: string, sslmode: string, sslrootcert?: string): string {
  const [address, ...query] = url.split("?");
  const parameters = query
    .join("?")
    .split("&")
    .filter((each) => each && !ignoredParameter.test(each) && !/^ssl(mode|rootcert)?=/.test(each));
  parameters.push(`sslmode=${encodeURIComponent(sslmode)}`);
  if (sslrootcert) parameters.push(`sslrootcert=${encodeURIComponent(sslrootcert)}`);
  return `${address}?${parameters.join("&")}`;
}

/** In a URL that fails these checks, part of the password could be mistaken for the host and printed. */
function assertUrl(url: string): void {
  const [, authority, rest] = /^postgres(?:ql)?:\/\/([^/?]*)(.*)$/is.exec(url) ?? [];
  if (authority === undefined) throw invalidUrl("must look like postgres://user@host/database");
  if (rest?.includes("@")) {
    throw invalidUrl(
      "is ambiguous. In a user name or password, write / as %2F, ? as %3F and @ as %40",
    );
  }
  if (/^[^?]*password=/i.test(rest ?? "")) throw invalidUrl("needs a ? before its parameters");
  const hosts = authority.slice(authority.lastIndexOf("@") + 1).split(",");
  if (!hosts.every((host) => /^(\[[^\]]*\]|[^:]*)(:\d{0,5})?$/.test(host))) {
    throw invalidUrl("has a port that is not a port number");
  }
}

export function invalidUrl(problem: string): TaskError {
  return new TaskError("invalid_input", `The database URL ${problem}.`);
}
