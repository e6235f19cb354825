import { createHmac, randomBytes } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import path from "node:path";
import type { Settings } from "@tasks/core";
import type { Proof } from "../protocol.js";

const secretBytes = 32;

/** Reads the data folder's secret, creating it on first use. */
export async function loadSecret(dir: string): Promise<Buffer> {
  const file = path.join(dir, ".board-secret");
  const stored = await readFile(file).catch(() => undefined);
  if (stored?.length === secretBytes) return stored;
  const secret = randomBytes(secretBytes);
  try {
    await mkdir(dir, { recursive: true, mode: 0o700 });
    await writeFile(file, secret, { mode: 0o600 });
  } catch {
    // A read-only folder can still be served. Its open pages do not survive a restart.
  }
  return secret;
}

/** What lets a page in. Only `startId` is public. */
export interface Credentials {
  /** Random, and different at each start. */
  startId: string;
  /** In the address, where it can leak. It is valid until the board stops. */
  token: string;
  /** Lasts across starts. An open page computes the next token from it, and never sends it. */
  key: string;
  /** Keeps a tab's drafts apart from those of another list that is later served on this port. */
  storageId: string;
}

function sign(key: Buffer | string, text: string): string {
  return createHmac("sha256", key).update(text).digest("hex");
}

/** Another list gets another key, so an old page cannot act on the wrong tasks. */
export function createCredentials(
  secret: Buffer,
  { list, databaseUrl }: Settings,
  port: number,
): Credentials {
  const derive = (purpose: string): string =>
    sign(secret, JSON.stringify([purpose, list, databaseUrl, port]));
  const key = derive("key");
  const startId = randomBytes(16).toString("hex");
  return { startId, token: sign(key, startId), key, storageId: derive("storage").slice(0, 8) };
}

export function createProof({ startId, token }: Credentials, nonce: string): Proof {
  return { startId, signature: sign(token, nonce) };
}

/**
 * The ports to try by default. They are the same at each start, so that an open page finds the
 * board again, and lie below those that systems give to outgoing connections.
 */
export function listDefaultPorts(secret: Buffer, { list, databaseUrl }: Settings): number[] {
  const hash = Number.parseInt(
    sign(secret, JSON.stringify(["port", list, databaseUrl])).slice(0, 8),
    16,
  );
  return Array.from({ length: 10 }, (_, index) => 20_000 + ((hash + index) % 10_000));
}
