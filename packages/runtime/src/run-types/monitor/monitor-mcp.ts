import type { Client, JSONRPCMessage, Transport } from "@modelcontextprotocol/client";
import {
  type Command,
  describeError,
  followJsonProcess,
  handshakeTimeoutMs,
  importOptionalPeer,
  type JsonProcess,
  settlesWithin,
  toArgv,
} from "@tasks/process/child";
import { toPublicUrl } from "../../base/http-url.js";
import type { Fields, RunContext, RunType } from "../../base/run-type.js";
import type { BaseSpec, BaseState } from "../../base/state.js";
import { RunError, requireText } from "../../errors.js";
import { commandText } from "../../processes/command.js";
import { spawnPiped } from "../../processes/spawn-piped.js";

/** A subscription to one resource of an MCP server. Needs `@modelcontextprotocol/client`. */
export interface MonitorSpec extends BaseSpec {
  type: "monitor_mcp";
  uri: string;
  /** A server to start and talk to on stdio. Give this or `url`. */
  command?: Command;
  url?: string;
  /** Never stored. */
  headers?: Record<string, string>;
}

export interface MonitorState extends BaseState {
  type: "monitor_mcp";
  uri: string;
  command?: string;
  url?: string;
  changeCount: number;
}

declare module "../../base/state.js" {
  interface RunTypes {
    monitor_mcp: { spec: MonitorSpec; state: MonitorState };
  }
}

type MonitorRun = RunContext<MonitorState>;

/** Over HTTP, the older protocol gives no sign that the server has gone. */
const pingIntervalMs = 5000;

export const monitorMcp: RunType<MonitorSpec, MonitorState> = {
  letter: "m",

  describe({ uri, command, url }) {
    if ((command === undefined) === (url === undefined)) {
      throw new RunError(
        "invalid_input",
        "A monitor needs either the server's command or its address.",
      );
    }
    return {
      description: requireText(uri, "The resource's URI"),
      uri,
      command: command === undefined ? undefined : commandText(command),
      url: url === undefined ? undefined : toPublicUrl(url),
      changeCount: 0,
    };
  },

  async start({ uri, command, url = "", headers }, run) {
    const name = "@modelcontextprotocol/client";
    const sdk = await importOptionalPeer(name, import("@modelcontextprotocol/client"));
    const child = command === undefined ? undefined : await spawnPiped(run, toArgv(command));
    const server = child && followJsonProcess(child, (text) => text && run.write(text));
    // Some stdio servers exit on any request that comes before `initialize`.
    const versionNegotiation = { mode: server ? "legacy" : "auto" } as const;
    const client = new sdk.Client({ name: "tasks", version: "1" }, { versionNegotiation });
    const transport = server
      ? createTransport(server)
      : new sdk.StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });

    async function monitor(): Promise<Fields<MonitorState>> {
      try {
        await client.connect(transport, { timeout: handshakeTimeoutMs, signal: run.signal });
        await followResource(client, uri, run);
        return {};
      } catch (error) {
        if (server && !run.signal.aborted) await settlesWithin(server.exited, 200);
        return {
          error:
            `Cannot follow ${uri}: ${describeError(error)}. ${server?.describeExit() ?? ""}`.trim(),
        };
      } finally {
        await client.close();
      }
    }
    return { ended: monitor() };
  },
};

/** Resolves when the run is stopped, and rejects when the subscription is lost. */
async function followResource(client: Client, uri: string, run: MonitorRun): Promise<void> {
  const options = { signal: run.signal };
  let isStale = true;
  let isLost = false;
  let wake = (): void => {};
  const onLost = (): void => {
    isLost = true;
    wake();
  };
  client.onclose = onLost;
  run.signal.addEventListener("abort", () => wake());
  client.setNotificationHandler("notifications/resources/updated", () => {
    isStale = true;
    wake();
  });

  if (!client.getServerCapabilities()?.resources?.subscribe) {
    throw new Error("the server offers no subscriptions");
  }
  const isModern = client.getProtocolEra() === "modern";
  if (isModern) void (await client.listen({ resourceSubscriptions: [uri] })).closed.then(onLost);
  else await client.subscribeResource({ uri }, options);

  let last: string | undefined;
  while (!run.signal.aborted) {
    if (isLost) throw new Error("the server closed the connection");
    if (!isStale) {
      const woken = new Promise<void>((resolve) => {
        wake = resolve;
      });
      const isQuiet = !(await settlesWithin(woken, pingIntervalMs));
      if (isQuiet && run.state.url && !isModern) await client.ping(options);
      continue;
    }
    isStale = false;
    const { contents } = await client.readResource({ uri }, { ...options, cacheMode: "bypass" });
    const text = contents.map((part) => ("text" in part ? part.text : part.blob)).join("\n");
    if (last === undefined) run.write(`${text}\n`);
    else if (text !== last) {
      run.update({ changeCount: run.state.changeCount + 1 });
      run.emitEvent(text);
    }
    last = text;
  }
}

/** The SDK's own stdio transport would start the server outside the run's process tree. */
function createTransport(server: JsonProcess): Transport {
  const transport: Transport = {
    async start() {
      const deliver = async (): Promise<void> => {
        for await (const message of server.messages)
          transport.onmessage?.(message as JSONRPCMessage);
      };
      void deliver()
        .catch((error) => transport.onerror?.(error))
        .then(() => transport.onclose?.());
    },
    send: async (message) => server.send(message),
    close: async () => void server.stdin.end(),
  };
  return transport;
}
