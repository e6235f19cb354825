import type { HttpOptions, HttpServer } from "../options.js";

/** Serves any number of agents over Streamable HTTP, each under its own name. */
export async function serveHttp(options: HttpOptions): Promise<HttpServer> {
  // Loaded here, so that a server on stdio starts without it.
  return (await import("./listen.js")).listen(options);
}

/** What a person needs in order to connect an agent. A token that they gave is not repeated. */
export function describeServer({ url, generatedToken }: HttpServer): string {
  return [
    `Serving MCP at ${url}`,
    `Authorization: Bearer ${generatedToken ?? "(the token that you gave)"}`,
    "An agent can name itself with ?agent=NAME. One that speaks only the 2026 protocol must.",
  ].join("\n");
}
