#!/usr/bin/env node
import { parseArgs } from "node:util";
import { printable } from "@tasks/core";
import { serverFlags, toServerOptions } from "./command-line.js";
import { describeServer, serveHttp } from "./http/index.js";
import type { HttpOptions, RunningServer } from "./options.js";
import { serveStdio } from "./stdio.js";

declare const VERSION: string;

type Flag = { help: string; value?: string; many?: boolean; short?: string };
type CommandLine = Partial<HttpOptions> & { help?: boolean; version?: boolean };

const flags = Object.entries<Flag>({
  list: { value: "NAME", help: "The list (TASKS_LIST; default: this project's)" },
  as: { value: "NAME", help: "The agent's name (TASKS_AGENT; default: generated)" },
  dir: { value: "PATH", help: "The data folder (TASKS_DIR; default: ~/.tasks)" },
  databaseUrl: { value: "URL", help: "Use Postgres instead of files (TASKS_DATABASE_URL)" },
  ...serverFlags,
  help: { short: "h", help: "Show this help" },
  version: { help: "Show the version" },
}).map(([key, flag]) => ({ ...flag, key, name: key.replace(/[A-Z]/g, "-$&").toLowerCase() }));

const usage = `Serve a shared task list to an agent over MCP, on stdin and stdout.

Usage: tasks-mcp [options]

${flags.map(({ name, value = "", help }) => `  --${`${name} ${value}`.padEnd(20)}${help}`).join("\n")}

Example: tasks-mcp --list release --as reviewer`;

function parseCommandLine(): CommandLine {
  const options = flags.map(({ name, value, many = false, short }) => [
    name,
    { type: value ? "string" : "boolean", multiple: many, ...(short && { short }) },
  ]);
  try {
    const parsed = parseArgs({ options: Object.fromEntries(options), allowPositionals: true });
    // Node's own error would repeat the argument, which may be a database URL or a token.
    if (parsed.positionals.length > 0) throw new Error("Each value must follow its option.");
    const given: Record<string, unknown> = parsed.values;
    const { as, ...values } = Object.fromEntries(flags.map(({ key, name }) => [key, given[name]]));
    return { ...toServerOptions(values), agent: as as string | undefined };
  } catch (error) {
    const message = (error as Error).message.replace(/ To specify a positional.*/, "");
    fail(`${message}\nSee: tasks-mcp --help`, 2);
  }
}

async function start({ port, ...options }: Partial<HttpOptions>): Promise<RunningServer> {
  if (port === undefined) return serveStdio(options);
  const server = await serveHttp({ ...options, port });
  console.log(describeServer(server));
  return server;
}

async function main(): Promise<void> {
  const { help, version, ...options } = parseCommandLine();
  if (help || version) return console.log(help ? usage : VERSION);
  // Setting the title hides the command line, and so these secrets, from the process list.
  if (options.databaseUrl || options.token) process.title = "tasks-mcp";
  const server = await start(options);
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => void server.close());
  await server.closed;
}

function fail(message: string, exitCode: number): never {
  console.error(`error: ${printable(message)}`);
  process.exit(exitCode);
}

main().catch(({ message }: Error) => fail(message, 1));
