import type { ServerResponse } from "node:http";

const reconnectMs = 500;

/** Server-sent events to one page. */
export class EventStream<Events> {
  /** Aborted when the page has gone. */
  readonly signal: AbortSignal;
  readonly #response: ServerResponse;

  constructor(response: ServerResponse) {
    const closing = new AbortController();
    this.signal = closing.signal;
    this.#response = response;
    response.once("close", () => closing.abort());
    response.writeHead(200, { "Content-Type": "text/event-stream" });
    response.write(`retry: ${reconnectMs}\n\n`);
  }

  /** Resolves when the page is ready for more, so a slow one never makes events pile up here. */
  send<Name extends keyof Events & string>(name: Name, value: Events[Name]): Promise<void> {
    return new Promise((resolve) => {
      this.#response.write(`event: ${name}\ndata: ${JSON.stringify(value)}\n\n`, () => resolve());
    });
  }

  end(): void {
    this.#response.end();
  }
}
