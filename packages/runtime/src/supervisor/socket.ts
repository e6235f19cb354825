import { chmodSync, closeSync, mkdirSync, openSync } from "node:fs";
import type { Socket } from "node:net";
import path from "node:path";
import { currentProcess } from "@tasks/process";
import type { RunSpec, TaskState } from "../base/state.js";
import type { RunErrorCode } from "../errors.js";

/** A connection carries one request. With no spec, the supervisor only adopts orphaned runs. */
export interface SupervisorRequest {
  spec?: RunSpec;
}

export interface SupervisorResponse {
  run?: TaskState;
  error?: { code: RunErrorCode; message: string };
}

/** The shortest limit on a socket's path among the systems we run on. */
const maxSocketPathBytes = 103;

/** The folder that holds the socket. Its mode is what keeps other users out. */
export function makeSupervisorFolder(dir: string): string {
  const folder = path.join(dir, "supervisor");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  chmodSync(folder, 0o700);
  return folder;
}

/** Each container and each machine on a shared folder has a supervisor of its own. */
export function getSocketName(): string {
  const [, place = "socket"] = currentProcess().match(/^\d+\.\d+\.([\w.]+)@/) ?? [];
  return place;
}

/** Undefined when nobody listens. */
export function tryConnect(folder: string): Promise<Socket | undefined> {
  // Loaded here so that a process that only reads runs never pays for it.
  const { connect } = process.getBuiltinModule("node:net");
  return new Promise((resolve) => {
    const socket = withShortPath(folder, connect);
    socket.once("connect", () => resolve(socket)).on("error", () => resolve(undefined));
  });
}

/** Reads the one JSON value that the other side sends. Undefined if the connection broke. */
export function receive<Message>(socket: Socket): Promise<Message | undefined> {
  return new Promise((resolve) => {
    let text = "";
    socket.setEncoding("utf8").on("data", (chunk) => {
      text += chunk;
    });
    socket.on("error", () => resolve(undefined)).on("close", () => resolve(undefined));
    socket.on("end", () => {
      try {
        resolve(JSON.parse(text));
      } catch {
        resolve(undefined);
      }
    });
  });
}

function withShortPath(folder: string, use: (address: string) => Socket): Socket {
  const address = path.join(folder, getSocketName());
  if (Buffer.byteLength(address) <= maxSocketPathBytes) return use(address);
  if (process.platform === "linux") {
    const descriptor = openSync(folder, "r");
    const close = (): void => closeSync(descriptor);
    return use(`/proc/self/fd/${descriptor}/${getSocketName()}`).once("close", close);
  }
  const before = process.cwd();
  process.chdir(folder);
  try {
    return use(getSocketName());
  } finally {
    process.chdir(before);
  }
}
