// The flags that `tasks-mcp` and `tasks mcp` share.
import { parseDuration } from "@tasks/core";
import type { HttpOptions } from "./options.js";

/** A flag with no `value` is a switch. Keys are the flags' names in camelCase. */
export const serverFlags = {
  sessionList: { help: "Use a list private to this session, not the project's" },
  allowRun: { help: "Offer TaskRun, which runs commands outside the client's sandbox" },
  todoV1: { help: "Offer TodoWrite instead of the list tools" },
  verificationNudge: { help: "Ask for a verifier when three or more tasks are finished" },
  http: { value: "PORT", help: "Serve many agents over HTTP; 0 takes any free port" },
  host: { value: "ADDRESS", help: "The address to listen on (default: 127.0.0.1)" },
  allowHost: { value: "NAME", many: true, help: "Another host name that clients may use" },
  token: { value: "TOKEN", help: "The bearer token (TASKS_MCP_TOKEN; default: generated)" },
  lease: { value: "DURATION", help: "An inactive agent's claims expire after this (default: 30m)" },
} as const;

export type ServerFlagValues = {
  [Name in keyof typeof serverFlags]?: (typeof serverFlags)[Name] extends { many: true }
    ? string[]
    : (typeof serverFlags)[Name] extends { value: string }
      ? string
      : boolean;
};

/** Converts flags to server options, or throws. Without a `port`, the server is for stdio. */
export function toServerOptions(values: ServerFlagValues): Partial<HttpOptions> {
  const { http, allowHost, lease, ...options } = values;
  const httpOnly = { host: options.host, "allow-host": allowHost, token: options.token, lease };
  const [misplaced] = Object.entries(httpOnly).find(([, value]) => value !== undefined) ?? [];
  if (misplaced && http === undefined) throw new Error(`--${misplaced} needs --http.`);
  return {
    ...options,
    port: http === undefined ? undefined : parsePort(http),
    allowedHosts: allowHost,
    leaseMs: lease === undefined ? undefined : parseLease(lease),
  };
}

// The errors do not repeat the value, which may be a misplaced token or database URL.

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new Error("--http takes a port from 0 to 65535.");
}

function parseLease(text: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds !== undefined) return milliseconds;
  throw new Error("--lease takes a duration such as 90s or 30m.");
}
