import type { StreamResponse } from "@a2a-js/sdk";
import type { Client } from "@a2a-js/sdk/client";
import { describeError, handshakeTimeoutMs, importOptionalPeer } from "@tasks/process/child";
import type { Execution, Fields, RunContext } from "../../base/run-type.js";
import { backOff } from "../../base/time.js";
import { A2aUpdates } from "./a2a-updates.js";
import type { RemoteState } from "./remote-spec.js";

type Events = AsyncIterable<StreamResponse>;

const cancelTimeoutMs = 4000;

/** Sends and follows one task on an A2A server, reconnecting as needed. */
export class A2aTask {
  readonly #run: RunContext<RemoteState>;
  readonly #headers: Record<string, string>;
  readonly #updates: A2aUpdates;
  /** Not the run's own signal: a stop must first learn the task's id and cancel it. */
  readonly #disconnect = new AbortController();
  #client: Client | undefined;
  #canStream = false;

  constructor(run: RunContext<RemoteState>, headers: Record<string, string> = {}) {
    this.#run = run;
    this.#headers = headers;
    this.#updates = new A2aUpdates(run);
  }

  /** Resolves once the server has taken the task. */
  async send(prompt: string): Promise<Execution<RemoteState>> {
    const { SendMessageRequest } = await importOptionalPeer("@a2a-js/sdk", import("@a2a-js/sdk"));
    const request = SendMessageRequest.fromJSON({
      message: { messageId: this.#run.state.id, role: "ROLE_USER", parts: [{ text: prompt }] },
      configuration: { returnImmediately: true },
    });
    try {
      const client = await this.#connect(this.#run.signal);
      const events = client.sendMessageStream(request, { signal: this.#disconnect.signal });
      const first = await events.next();
      if (first.done) throw new Error("it sent no answer");
      this.#updates.add(first.value);
      return this.follow(events);
    } catch (error) {
      throw new Error(`Cannot give the task to ${this.#run.state.url}`, { cause: error });
    }
  }

  follow(events?: Events): Execution<RemoteState> {
    const disconnect = (): void => this.#disconnect.abort();
    return {
      ended: this.#followUntilEnded(events).finally(disconnect),
      kill: () => this.#cancel().finally(disconnect),
    };
  }

  async #followUntilEnded(firstEvents: Events | undefined): Promise<Fields<RemoteState>> {
    const { signal } = this.#disconnect;
    let lostAt: number | undefined;
    for (let attempt = 0; !this.#updates.outcome && !signal.aborted; attempt++) {
      try {
        for await (const event of (attempt === 0 && firstEvents) || this.#catchUp()) {
          lostAt = undefined;
          this.#updates.add(event);
          if (this.#updates.outcome) return this.#updates.outcome;
        }
      } catch (error) {
        if (signal.aborted) break;
        if (/TaskNotFound/.test((error as Error).name))
          throw new Error("The server has lost the task");
        lostAt ??= performance.now();
        if (performance.now() - lostAt > this.#run.state.reconnectMs) {
          throw new Error("The server is unreachable, and the task may still be running there", {
            cause: error,
          });
        }
        this.#run.update({ remoteState: "unreachable" });
      }
      await backOff(attempt, { firstMs: 50, maxMs: 2000, signal });
    }
    return this.#updates.outcome ?? {};
  }

  async *#catchUp(): Events {
    const options = { signal: this.#disconnect.signal };
    const client = await this.#connect(options.signal);
    const task = this.#reference();
    try {
      if (this.#canStream) return yield* client.resubscribeTask(task, options);
    } catch {
      // `getTask` below tells a task that has ended from a server that is unreachable.
    }
    yield { payload: { $case: "task", value: await client.getTask(task, options) } };
  }

  async #cancel(): Promise<void> {
    if (this.#updates.outcome) return;
    const signal = AbortSignal.timeout(cancelTimeoutMs);
    try {
      const client = await this.#connect(signal);
      const value = await client.cancelTask(
        { ...this.#reference(), metadata: undefined },
        { signal },
      );
      this.#updates.add({ payload: { $case: "task", value } });
    } catch (error) {
      if (this.#updates.outcome) return;
      throw new Error(
        `The server did not cancel the task, which may still be running: ${describeError(error)}`,
      );
    }
  }

  #reference(): { tenant: string; id: string } {
    return { tenant: "", id: this.#run.state.remoteTaskId ?? "" };
  }

  async #connect(signal: AbortSignal): Promise<Client> {
    if (this.#client) return this.#client;
    const sdk = await importOptionalPeer("@a2a-js/sdk", import("@a2a-js/sdk/client"));
    const { url } = this.#run.state;
    const fetchImpl: typeof fetch = (input, init) => {
      const request = new Request(input, init);
      // The card names the endpoint, and must not be able to send the credentials elsewhere.
      if (new URL(request.url).origin === new URL(url).origin) {
        for (const [name, value] of Object.entries(this.#headers)) request.headers.set(name, value);
      }
      return fetch(request, { signal: init?.signal });
    };
    const options = { fetchImpl, legacyCompat: { enabled: true } };
    const cardSignal = AbortSignal.any([signal, AbortSignal.timeout(handshakeTimeoutMs)]);
    const cards = new sdk.DefaultAgentCardResolver({
      ...options,
      fetchImpl: (input, init) => fetchImpl(input, { ...init, signal: cardSignal }),
    });
    const transports = [
      new sdk.JsonRpcTransportFactory(options),
      new sdk.RestTransportFactory(options),
    ];
    const card = await cards.resolve(url, url.endsWith(".json") ? "" : undefined);
    this.#canStream = card.capabilities?.streaming ?? false;
    this.#client = await new sdk.ClientFactory({
      transports,
      cardResolver: cards,
    }).createFromAgentCard(card);
    return this.#client;
  }
}
