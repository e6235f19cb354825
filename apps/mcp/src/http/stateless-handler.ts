import {
  createMcpHandler,
  isSpecType,
  type McpHttpHandler,
  ProtocolErrorCode,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/server";
import type { Agent } from "../agent.js";
import { Subscriptions } from "../resources/subscriptions.js";
import { createConnection } from "../server.js";
import { type AgentRegistry, toNameKey } from "./agent-registry.js";
import { HttpError } from "./http-error.js";
import type { Incoming } from "./sessions.js";

/** Serves the 2026 protocol, which has no sessions: each request names its agent. */
export class StatelessHandler {
  readonly #registry: AgentRegistry;
  readonly #agents = new WeakMap<Request, Agent>();
  readonly #handler: McpHttpHandler;
  readonly #subscriptions: Subscriptions;

  constructor(registry: AgentRegistry, { resources }: Pick<Agent, "resources">) {
    this.#registry = registry;
    this.#handler = createMcpHandler(
      ({ requestInfo }) =>
        createConnection(this.#agents.get(requestInfo as Request) as Agent).server,
      { legacy: "reject" },
    );
    this.#subscriptions = new Subscriptions(resources, this.#handler.notify.resourceUpdated);
  }

  /** `ended` resolves when the response, which may be a stream, is over. */
  async serve({ request, body, name }: Incoming, ended: Promise<unknown>): Promise<Response> {
    if (name === undefined) throw createMissingNameError(request);
    const key = toNameKey(name);
    const { agent } = (await this.#registry.touch(key)) ?? (await this.#registry.add(key, name));
    this.#agents.set(request, agent);
    if (isSpecType.SubscriptionsListenRequest(body)) {
      await this.#subscriptions.add(request, body.params.notifications.resourceSubscriptions ?? []);
      void ended.then(() => this.#subscriptions.remove(request));
    }
    return this.#handler.fetch(request, { parsedBody: body });
  }

  close(): Promise<void> {
    return this.#handler.close();
  }
}

/**
 * Two agents with one configuration send the same bytes, and would share their claims. This error
 * makes a client that also supports an older protocol open a session, which tells them apart.
 */
function createMissingNameError(request: Request): HttpError {
  const requested = request.headers.get("mcp-protocol-version") ?? "unknown";
  return new HttpError(
    400,
    `Protocol ${requested} has no sessions, so name your agent: add ?agent=NAME to the URL, or the header Tasks-Agent. With an earlier protocol no name is needed.`,
    {
      code: ProtocolErrorCode.UnsupportedProtocolVersion,
      data: { supported: SUPPORTED_PROTOCOL_VERSIONS, requested },
    },
  );
}
