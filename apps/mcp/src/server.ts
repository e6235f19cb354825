import { ResourceNotFoundError, Server } from "@modelcontextprotocol/server";
import type { Agent } from "./agent.js";
import { Subscriptions } from "./resources/subscriptions.js";

declare const VERSION: string;

const mimeType = "text/plain";

/** One connection's protocol server, and the resources that its client watches. */
export interface Connection {
  server: Server;
  subscriptions: Subscriptions;
}

/** Creates the MCP server for one agent, in any protocol version. */
export function createConnection({ instructions, toolbox, resources }: Agent): Connection {
  const server = new Server(
    { name: "tasks", version: VERSION },
    { capabilities: { tools: {}, resources: { subscribe: true } }, instructions },
  );

  server.setRequestHandler("tools/list", () => ({
    tools: toolbox.offers().map(({ isReadOnly, ...offer }) => ({
      ...offer,
      ...(isReadOnly && { annotations: { readOnlyHint: true } }),
      // Without it, Claude Code hides a tool until the model searches for it.
      _meta: { "anthropic/alwaysLoad": true },
    })),
  }));
  server.setRequestHandler("tools/call", async ({ params }, { mcpReq, http }) => {
    // The SDK also aborts its signal after a stateless request succeeds, which is no cancellation.
    const cancelled = new AbortController();
    const cancel = (): void => cancelled.abort();
    if (mcpReq.signal.aborted) cancel();
    mcpReq.signal.addEventListener("abort", cancel);
    // A reply cannot reach a client whose request was cut off, so that cancels the call too.
    const signal = AbortSignal.any([cancelled.signal, ...(http?.req ? [http.req.signal] : [])]);
    const { text, isError } = await toolbox
      .call(params.name, params.arguments, { signal })
      .finally(() => mcpReq.signal.removeEventListener("abort", cancel));
    // Text only: given structured content too, Claude Code drops the text.
    return { content: [{ type: "text", text }], ...(isError && { isError }) };
  });

  server.setRequestHandler("resources/list", async () => {
    const listed = await Promise.all(resources.map((source) => source.list()));
    return { resources: listed.flat().map((resource) => ({ ...resource, mimeType })) };
  });
  server.setRequestHandler("resources/templates/list", () => ({
    resourceTemplates: resources
      .flatMap(({ templates }) => templates)
      .map((template) => ({ ...template, mimeType })),
  }));
  server.setRequestHandler("resources/read", async ({ params: { uri } }) => {
    for (const source of resources) {
      const text = await source.read(uri);
      if (text !== undefined) return { contents: [{ uri, mimeType, text }] };
    }
    throw new ResourceNotFoundError(uri);
  });

  const subscriptions = new Subscriptions(resources, (uri) => {
    // It fails only when the client has gone.
    server.sendResourceUpdated({ uri }).catch(() => {});
  });
  server.setRequestHandler("resources/subscribe", async ({ params: { uri } }) => {
    await subscriptions.add(uri, [uri]);
    return {};
  });
  server.setRequestHandler("resources/unsubscribe", ({ params: { uri } }) => {
    subscriptions.remove(uri);
    return {};
  });
  server.onclose = () => subscriptions.clear();
  return { server, subscriptions };
}
