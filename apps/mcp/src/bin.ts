#!/usr/bin/env node
import { printable } from "@tasks/core";
import { parseCommandLine, usage } from "./command-line.js";
import { describeServer, serveHttp } from "./http/index.js";
import type { HttpOptions, RunningServer } from "./options.js";
import { serveStdio } from "./stdio.js";

declare const VERSION: string;

async function start({ port, ...options }: Partial<HttpOptions>): Promise<RunningServer> {
  if (port === undefined) return serveStdio(options);
  const server = await serveHttp({ ...options, port });
  console.log(describeServer(server));
  return server;
}

async function main(): Promise<void> {
  const { help, version, ...options } = await Promise.resolve(process.argv.slice(2))
    .then(parseCommandLine)
    .catch(({ message }: Error) =>
      fail(`${message.replace(/ To specify a positional.*/, "")}\nSee: tasks-mcp --help`, 2),
    );
  if (help || version) return console.log(help ? usage : VERSION);
  // The title replaces the command line, and with it these secrets, in the process list.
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
