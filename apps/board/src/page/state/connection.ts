import { computed, signal } from "@preact/signals";
import type { ServerEvents } from "../../protocol.js";
import { buildUrl } from "./api.js";
import { forgetServer, verifyServer } from "./server-identity.js";

export const connection = signal<"connecting" | "live" | "lost" | "refused">("connecting");
export const isLive = computed(() => connection.value === "live");

/** How many times the page has connected. */
export const connectionCount = signal(0);

/** The time of the last heartbeat. Clocks read it, so they stop when the server goes silent. */
export const now = signal(Date.now());

const offlineAfterMs = 4000;
const reconnectAfterSilenceMs = 30_000;
const retryMs = { lost: 500, refused: 5000 };

type Handlers = { [Name in keyof ServerEvents]?: (value: ServerEvents[Name]) => void };

/**
 * Opens the page's one event stream, and reconnects whenever it breaks. A hidden tab closes its
 * stream, because a browser allows only six connections to a server across all tabs.
 */
export function connect(handlers: Handlers): void {
  let source: EventSource | undefined;
  let attempt = 0;
  let offlineTimer: number | undefined;
  let reconnectTimer: number | undefined;

  function reconnectAfter(delayMs: number): void {
    clearTimeout(reconnectTimer);
    reconnectTimer = window.setTimeout(open, delayMs);
  }

  /** A suspended server or a dead tunnel closes nothing, so silence counts as a failure. */
  function expectMessage(): void {
    clearTimeout(offlineTimer);
    offlineTimer = window.setTimeout(() => {
      connection.value = "lost";
    }, offlineAfterMs);
    reconnectAfter(reconnectAfterSilenceMs);
  }

  function close(): void {
    attempt++;
    forgetServer();
    source?.close();
    clearTimeout(offlineTimer);
    clearTimeout(reconnectTimer);
  }

  function retry(state: keyof typeof retryMs): void {
    close();
    connection.value = state;
    reconnectAfter(retryMs[state]);
  }

  async function open(): Promise<void> {
    close();
    if (document.hidden) return;
    const ownAttempt = attempt;
    expectMessage();
    const identity = await verifyServer();
    if (ownAttempt !== attempt) return;
    if (identity !== "verified") return retry(identity);
    const opened = new EventSource(buildUrl("api/events"));
    source = opened;
    // The browser closes the source itself only when the server responded with an error.
    opened.onerror = () => retry(opened.readyState === opened.CLOSED ? "refused" : "lost");
    opened.onopen = () => connectionCount.value++;
    opened.addEventListener("heartbeat", () => {
      connection.value = "live";
      now.value = Date.now();
      expectMessage();
    });
    for (const [name, handle] of Object.entries(handlers)) {
      opened.addEventListener(name, ({ data }) => handle(JSON.parse(data) as never));
    }
  }

  document.addEventListener("visibilitychange", open);
  void open();
}
