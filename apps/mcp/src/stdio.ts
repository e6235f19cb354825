import { serveStdio as serve } from "@modelcontextprotocol/server/stdio";
import { recordServerSession } from "@tasks/core";
import { warningNotices } from "@tasks/tools";
import { createAgent } from "./agent.js";
import { openList } from "./open-list.js";
import type { RunningServer, ServerOptions } from "./options.js";
import { createConnection } from "./server.js";
import { StdioTransport } from "./stdio-transport.js";

/** Serves one agent on this process's stdin and stdout, until stdin ends. */
export async function serveStdio(options: ServerOptions = {}): Promise<RunningServer> {
  const warnings = warningNotices();
  // Claude Code gives its servers no CLAUDE_PID, so one that is set belongs to an outer session.
  const { CLAUDE_PID: _, ...env } = options.env ?? process.env;
  const list = await openList({ ...options, env }, warnings.onWarning);
  const { dir, generatedName } = list.settings;
  if (generatedName && env.CLAUDE_CODE_SESSION_ID)
    recordServerSession(dir, env.CLAUDE_CODE_SESSION_ID);
  const agent = createAgent(list, warnings.notices, options);
  const transport = new StdioTransport();
  serve(
    () => {
      const { server, subscriptions } = createConnection(agent);
      transport.subscriptions = subscriptions;
      return server;
    },
    { transport, onerror: ({ message }) => console.error(`tasks mcp: ${message}`) },
  );
  const closed = transport.ended.then(() => list.close());
  return { closed, close: () => transport.close().then(() => closed) };
}
