import postgres, { type Options, type Sql } from "postgres";
import { invalidUrl, normalizeUrl } from "./url.js";

export type ClientOptions = Options<Record<string, never>>;

/** A client with one connection, which opens on first use and keeps no process alive while idle. */
export function createClient(url: string, options: ClientOptions): Sql {
  const normalized = normalizeUrl(url);
  try {
    return postgres(normalized, {
      max: 1,
      // A pooler in transaction mode supports neither named statements nor pipelining.
      prepare: false,
      max_pipeline: 1,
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

/** Where a client connects to, without the user name or password. */
export function formatAddress({ options: { host, port, path, database } }: Sql): string {
  return `${path || host.map((name, at) => `${name}:${port[at]}`).join(",")}/${database}`;
}
