import {
  type JSONRPCMessage,
  SUBSCRIPTION_ID_META_KEY,
  type SubscriptionsAcknowledgedNotification,
} from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { limits } from "@tasks/core";
import type { Subscriptions } from "./resources/subscriptions.js";

/** How long, once stdin has ended, a request that was piped in may take to be answered. */
const graceMs = 3000;

/**
 * The SDK's transport drops open requests when stdin ends, and its router does not say which
 * resources a `subscriptions/listen` named. This one learns both from the messages as they pass.
 */
export class StdioTransport extends StdioServerTransport {
  subscriptions?: Subscriptions;
  readonly #unanswered = new Set<unknown>();
  #onAllAnswered = (): void => {};
  #onEnded = (): void => {};
  readonly ended: Promise<void> = new Promise((resolve) => {
    this.#onEnded = resolve;
  });
  #closing?: Promise<void>;

  constructor() {
    // A longer message ends the connection. Below it, an oversized task gets a clear error.
    super(process.stdin, process.stdout, { maxBufferSize: limits.importBytes });
  }

  override start(): Promise<void> {
    const deliver = this.onmessage;
    this.onmessage = (message) => {
      this.#noteIncoming(message);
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
    await super.send(message);
    if (!("method" in message)) this.#settle(message.id);
  }

  override close(): Promise<void> {
    this.#closing ??= this.#allAnswered()
      .then(() => super.close())
      .then(this.#onEnded);
    return this.#closing;
  }

  #noteIncoming(message: JSONRPCMessage): void {
    if (!("method" in message)) return;
    const { method, params } = message;
    if (method === "notifications/cancelled") {
      this.subscriptions?.remove(params?.requestId);
      this.#settle(params?.requestId);
    }
    // Nothing should go on waiting for a client that has left.
    const { wait, block = params?.name === "TaskOutput" } = Object(params?.arguments);
    const waits = method === "subscriptions/listen" || wait || block;
    if ("id" in message && !waits) this.#unanswered.add(message.id);
  }

  #settle(id: unknown): void {
    this.#unanswered.delete(id);
    if (this.#unanswered.size === 0) this.#onAllAnswered();
  }

  async #allAnswered(): Promise<void> {
    if (this.#unanswered.size === 0) return;
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, graceMs);
      this.#onAllAnswered = () => resolve(clearTimeout(timer));
    });
  }
}
