import { TaskError } from "@tasks/core";
import postgres, { type Options, type Sql } from "postgres";

export type ClientOptions = Options<Record<string, never>>;

/** A client with one connection, which opens on first use and keeps no process alive while idle. */
export function createClient(url: string, options: ClientOptions): Sql {
  assertUrl(url);
  try {
    return postgres(url, {
      max: 1,
      max_lifetime: null,
      idle_timeout: 0,
      unref_sockets: true,
      fetch_types: false,
      backoff: () => 0.05,
      onnotice: () => {},
      ...(url.includes("connect_timeout=") ? {} : { connect_timeout: 5 }),
      ...options,
      connection: {
        ...(url.includes("application_name=") ? {} : { application_name: "tasks" }),
        ...options.connection,
      },
    });
  } catch (error) {
    throw invalidUrl(`cannot be used: ${(error as Error).message}`);
  }
}

/** Where a client connects to, with nothing secret in it. */
export function addressOf({ options: { host, port, path, database } }: Sql): string {
  return `${path || host.map((name, at) => `${name}:${port[at]}`).join(",")}/${database}`;
}

/** In a URL that fails these checks, part of the password could pass for a host and be printed. */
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

function invalidUrl(fault: string): TaskError {
  return new TaskError("invalid_input", `The database URL ${fault}.`);
}
