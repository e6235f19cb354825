import type { Failure } from "../../protocol.js";

const token = new URLSearchParams(location.search).get("token") ?? "";

export function addressOf(path: string, query: Record<string, string> = {}): string {
  return `${path}?${new URLSearchParams({ ...query, token })}`;
}

async function call<Answer>(address: string, options?: RequestInit): Promise<Answer> {
  const response = await fetch(address, options).catch(() => {
    throw new Error("The board does not answer. Is “tasks board” still running?");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error((answer as Failure).error.message);
  return answer;
}

export function get<Answer>(path: string, query?: Record<string, string>): Promise<Answer> {
  return call(addressOf(`api/${path}`, query));
}

export function post<Answer>(path: string, fields: object = {}): Promise<Answer> {
  return call(addressOf(`api/${path}`), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(fields),
  });
}

export type Connection = "connecting" | "live" | "lost" | "refused";

/**
 * Follows a stream, which the browser reconnects by itself. A hidden tab lets go of it, since
 * all tabs together get only six connections to a server. Gives the function that stops.
 */
export function follow<Events>(
  path: string,
  handlers: { [Name in keyof Events]: (value: Events[Name]) => void },
  onConnection: (connection: Connection) => void = () => {},
): () => void {
  let source: EventSource | undefined;

  function connect(): void {
    const opened = new EventSource(addressOf(`api/${path}`));
    opened.onopen = () => onConnection("live");
    opened.onerror = () => onConnection(opened.readyState === opened.CLOSED ? "refused" : "lost");
    for (const name in handlers) {
      opened.addEventListener(name, ({ data }) => handlers[name](JSON.parse(data)));
    }
    source = opened;
  }

  function onVisibility(): void {
    source?.close();
    if (!document.hidden) connect();
  }

  document.addEventListener("visibilitychange", onVisibility);
  onVisibility();
  return () => {
    document.removeEventListener("visibilitychange", onVisibility);
    source?.close();
  };
}
