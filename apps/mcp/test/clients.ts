import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import {
  Client,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { openTaskList } from "@tasks/core";
import { scratchFolder } from "@tasks/test-support/scratch";
import { onTestFinished } from "vitest";

export const bin = fileURLToPath(new URL("../dist/bin.js", import.meta.url));

export const generations = ["2025", "2026"] as const;
export type Generation = (typeof generations)[number];

/** The official client. `either` lets it negotiate. */
async function connect<Wire extends Transport>(transport: Wire, generation: Generation | "either") {
  const mode = { 2025: "legacy", 2026: { pin: "2026-07-28" }, either: "auto" } as const;
  const client = new Client(
    { name: "test", version: "1" },
    { versionNegotiation: { mode: mode[generation] } },
  );
  onTestFinished(() => client.close());
  await client.connect(transport);
  const updated: string[] = [];
  client.setNotificationHandler("notifications/resources/updated", ({ params }) => {
    updated.push(params.uri);
  });

  async function call(name: string, input = {}, signal?: AbortSignal) {
    const result = await client.callTool({ name, arguments: input }, { signal });
    return { ...result, text: (result.content[0] as { text: string }).text };
  }

  /** Returns a function that ends the subscription. */
  async function subscribe(uri: string): Promise<() => Promise<unknown>> {
    if (generation === "2026") {
      const subscription = await client.listen({ resourceSubscriptions: [uri] });
      return () => subscription.close();
    }
    await client.subscribeResource({ uri });
    return () => client.unsubscribeResource({ uri });
  }

  const say = async (name: string, input = {}) => (await call(name, input)).text;
  return { client, transport, call, say, subscribe, updated };
}

/** A list of its own for one test, with a library handle on it and ways to start servers. */
export async function openWorkplace() {
  const dir = scratchFolder();
  const list = await openTaskList({ dir, list: "demo", agent: "lead" });
  onTestFinished(() => list.close());
  const env = { ...process.env, TASKS_DIR: dir, TASKS_LIST: "demo" } as Record<string, string>;

  function overStdio(generation: Generation, flags: string[] = [], variables = {}) {
    const command = { command: process.execPath, args: [bin, ...flags], cwd: dir };
    return connect(
      new StdioClientTransport({ ...command, env: { ...env, ...variables } }),
      generation,
    );
  }

  function start(flags: string[] = [], variables = {}) {
    const child = spawn(process.execPath, [bin, ...flags], { env: { ...env, ...variables } });
    const output = { stdout: "", stderr: "" };
    child.stdout.on("data", (data) => (output.stdout += data));
    child.stderr.on("data", (data) => (output.stderr += data));
    const exitCode = once(child, "close").then(([code]) => code);
    onTestFinished(async () => {
      child.kill("SIGKILL");
      await exitCode;
    });
    return { child, output, exitCode };
  }

  async function serve(flags: string[] = [], variables = {}) {
    const server = start(["--http", "0", ...flags], variables);
    await once(server.child.stdout, "data");
    const url = /http:\S+/.exec(server.output.stdout)?.[0] ?? "";
    return { ...server, url, token: /Bearer (\S+)/.exec(server.output.stdout)?.[1] ?? "" };
  }

  return { dir, list, overStdio, start, serve };
}

export function overHttp(
  { url, token }: { url: string; token: string },
  generation: Generation | "either",
  name?: string,
) {
  const address = new URL(url);
  if (name !== undefined) address.searchParams.set("agent", name);
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  return connect(new StreamableHTTPClientTransport(address, { requestInit }), generation);
}

export function times<Item>(count: number, make: (position: number) => Item): Item[] {
  return Array.from({ length: count }, (_, position) => make(position));
}

export const initialize = {
  jsonrpc: "2.0",
  id: 1,
  method: "initialize",
  params: {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "t", version: "1" },
  },
};
