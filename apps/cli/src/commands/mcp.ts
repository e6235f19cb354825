import {
  describeServer,
  type HttpOptions,
  type RunningServer,
  serveHttp,
  serveStdio,
} from "@tasks/mcp";
import { type ServerFlagValues, serverFlags, toServerOptions } from "@tasks/mcp/command-line";
import { defineCommand } from "../framework/command.js";
import { UsageError } from "../framework/errors.js";
import { print } from "../terminal/output.js";

export default defineCommand({
  details:
    "An agent's client starts this command; `tasks setup` registers it. Without --as, each agent gets a generated name.",
  options: serverFlags,
  examples: ["tasks mcp", "tasks mcp --list release --as reviewer", "tasks mcp --http 7410"],
  async run(flags, context) {
    const options = { ...context.settingsOptions, ...parseFlags(flags) };
    const interrupted = context.interrupted();
    const server = await start(options, context.json);
    await Promise.race([server.closed, interrupted]);
    await server.close();
    return undefined;
  },
});

function parseFlags(flags: ServerFlagValues): Partial<HttpOptions> {
  try {
    return toServerOptions(flags);
  } catch (error) {
    throw new UsageError((error as Error).message);
  }
}

async function start(
  { port, ...options }: Partial<HttpOptions>,
  asJson: boolean,
): Promise<RunningServer> {
  if (port === undefined) return serveStdio(options);
  const server = await serveHttp({ ...options, port });
  const { url, generatedToken: token } = server;
  print(asJson ? JSON.stringify({ url, token }) : describeServer(server));
  return server;
}
