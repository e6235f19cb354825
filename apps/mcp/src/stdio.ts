import {
  type JSONRPCMessage,
  SUBSCRIPTION_ID_META_KEY,
  type SubscriptionsAcknowledgedNotification,
} from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio as serve } from "@modelcontextprotocol/server/stdio";
import { warningNotices } from "@tasks/tools";
import { createAgent } from "./agent.js";
import { openList } from "./open-list.js";
import type { RunningServer, ServerOptions } from "./options.js";
import type { Subscriptions } from "./resources/subscriptions.js";
import { createConnection } from "./server.js";

/** Serves one agent on this process's stdin and stdout, until stdin ends. */
export async function serveStdio(options: ServerOptions = {}): Promise<RunningServer> {
  const warnings = warningNotices();
  const list = await openList(options, warnings.onWarning);
  const agent = createAgent(list, warnings.notices, options);
  const transport = new ListeningTransport();
  const handle = serve(
    () => {
      const { server, subscriptions } = createConnection(agent);
      transport.subscriptions = subscriptions;
      return server;
    },
    { transport, onerror: ({ message }) => console.error(`tasks mcp: ${message}`) },
  );
  const closed = transport.ended.then(() => list.close());
  return { closed, close: () => handle.close().then(() => closed) };
}

/**
 * The SDK answers the newer protocol's `subscriptions/listen` itself and does not say which
 * resources were asked for, so that is read from the messages as they pass.
 */
class ListeningTransport extends StdioServerTransport {
  subscriptions?: Subscriptions;
  #end = (): void => {};
  readonly ended: Promise<void> = new Promise((resolve) => {
    this.#end = resolve;
  });

  override start(): Promise<void> {
    const deliver = this.onmessage;
    this.onmessage = (message) => {
      if ("method" in message && message.method === "notifications/cancelled") {
        this.subscriptions?.remove(message.params?.requestId);
      }
      deliver?.(message);
    };
    return super.start();
  }

  override async send(message: JSONRPCMessage): Promise<void> {
    if ("method" in message && message.method === "notifications/subscriptions/acknowledged") {
      const { notifications, _meta } =
        message.params as SubscriptionsAcknowledgedNotification["params"];
      const uris = notifications.resourceSubscriptions ?? [];
      await this.subscriptions?.add(_meta?.[SUBSCRIPTION_ID_META_KEY], uris);
    }
    return super.send(message);
  }

  override async close(): Promise<void> {
    await super.close();
    this.#end();
  }
}
