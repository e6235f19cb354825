import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

/** A loopback proxy, in front of a server of the test's own, that fails as networks do. */
export interface FaultyProxy {
  port: number;
  /** How many times a client has sent something. */
  requests: number;
  /** Drops all that is sent either way, and closes nothing. */
  cut(): void;
  /** Ends the connections that have lost data, and lets new ones work. */
  mend(): void;
  /** Passes on the next request that holds the text, and disconnects in place of its reply. */
  loseReplyTo(text: string): Promise<void>;
  /** Disconnects the client at the next request that holds the text. The function delivers it late. */
  holdBack(text: string): Promise<() => Promise<void>>;
}

export async function startProxy(serverPort: number): Promise<FaultyProxy> {
  const sockets = new Set<Socket>();
  let isCut = false;
  let trap:
    | { text: string; spring(client: Socket, server: Socket, data: Buffer): void }
    | undefined;

  const listener = createServer({ noDelay: true }, (client) => {
    const server = connect({ port: serverPort, host: "127.0.0.1", noDelay: true });
    let isTrapped = false;
    const pass = (from: Socket, to: Socket): void => {
      sockets.add(from);
      from.on("error", () => {});
      from.on("close", () => isCut || isTrapped || to.end());
      from.on("data", (data) => {
        if (isCut || isTrapped) return;
        if (from === client) proxy.requests++;
        const sprung = from === client && trap && data.includes(trap.text) ? trap : undefined;
        if (!sprung) return void to.write(data);
        trap = undefined;
        isTrapped = true;
        sprung.spring(client, server, data);
      });
    };
    pass(client, server);
    pass(server, client);
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");

  const deliver = async (server: Socket, data: Buffer): Promise<void> => {
    server.write(data);
    await once(server, "data");
    server.end();
  };
  const proxy: FaultyProxy = {
    port: (listener.address() as AddressInfo).port,
    requests: 0,
    cut() {
      isCut = true;
    },
    mend() {
      isCut = false;
      for (const socket of sockets) socket.destroy();
      sockets.clear();
    },
    loseReplyTo: (text) =>
      new Promise((resolve) => {
        const spring = async (client: Socket, server: Socket, data: Buffer): Promise<void> => {
          await deliver(server, data);
          client.destroy();
          resolve();
        };
        trap = { text, spring };
      }),
    holdBack: (text) =>
      new Promise((resolve) => {
        const spring = (client: Socket, server: Socket, data: Buffer): void => {
          client.destroy();
          resolve(() => deliver(server, data));
        };
        trap = { text, spring };
      }),
  };
  onTestFinished(() => {
    listener.close();
    proxy.mend();
  });
  return proxy;
}
