import { parseArgs } from "node:util";
import { parseDuration } from "@tasks/core";
import type { HttpOptions } from "./options.js";

export const usage = `Serve a shared task list to an agent over MCP, on stdin and stdout.

Usage: tasks-mcp [options]

  --list NAME           The list (TASKS_LIST; default: this project's)
  --as NAME             The agent's name (TASKS_AGENT; default: one of its own)
  --dir PATH            The data folder (TASKS_DIR; default: ~/.tasks)
  --database-url URL    Use Postgres in place of files (TASKS_DATABASE_URL)
  --session-list        Use a list private to this session, not the project's
  --allow-run           Offer TaskRun, which runs commands outside the client's sandbox
  --todo-v1             Offer TodoWrite in place of the list tools
  --verification-nudge  Ask for a verifier when three or more tasks are finished

  --http PORT           Serve many agents over HTTP; 0 takes any free port
  --host ADDRESS        Listen here (default: 127.0.0.1)
  --allow-host NAME     Another name that clients reach this server by
  --token TOKEN         The bearer token (TASKS_MCP_TOKEN; default: generated)
  --lease DURATION      A silent agent's claims lapse after this (default: 30m)

Example: tasks-mcp --list release --as reviewer`;

const text = { type: "string" } as const;
const flag = { type: "boolean" } as const;

/** Throws when the words cannot be understood. */
export function parseCommandLine(
  args: string[],
): Partial<HttpOptions> & { help?: boolean; version?: boolean } {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      list: text,
      as: text,
      dir: text,
      "database-url": text,
      "session-list": flag,
      "allow-run": flag,
      "todo-v1": flag,
      "verification-nudge": flag,
      http: text,
      host: text,
      "allow-host": { ...text, multiple: true },
      token: text,
      lease: text,
      help: { ...flag, short: "h" },
      version: flag,
    },
  });
  // Not repeated, as it may be a database URL or a token.
  if (positionals.length > 0) throw new Error("Each value must follow the option that it is for.");
  const stray = ["host", "allow-host", "token", "lease"].find((name) => name in values);
  if (stray && values.http === undefined) throw new Error(`--${stray} needs --http.`);
  return {
    help: values.help,
    version: values.version,
    list: values.list,
    agent: values.as,
    dir: values.dir,
    databaseUrl: values["database-url"],
    sessionList: values["session-list"],
    allowRun: values["allow-run"],
    todoV1: values["todo-v1"],
    verificationNudge: values["verification-nudge"],
    port: values.http === undefined ? undefined : portOf(values.http),
    host: values.host,
    allowedHosts: values["allow-host"],
    token: values.token,
    leaseMs: values.lease === undefined ? undefined : leaseOf(values.lease),
  };
}

function portOf(written: string): number {
  if (/^\d+$/.test(written) && Number(written) <= 65_535) return Number(written);
  throw new Error(`--http takes a port from 0 to 65535, not ${JSON.stringify(written)}.`);
}

function leaseOf(written: string): number {
  const milliseconds = parseDuration(written);
  if (milliseconds !== undefined) return milliseconds;
  throw new Error(`--lease takes a duration such as 90s or 30m, not ${JSON.stringify(written)}.`);
}
