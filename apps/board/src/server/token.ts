import { createHmac, randomBytes } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import path from "node:path";
import type { Settings } from "@tasks/core";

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
    // A read-only folder can still be served. Its token lasts until the board stops.
  }
  return secret;
}

/**
 * The same list on the same port gets the same token, so an open page survives a restart.
 * Any other list gets a different one, so an old page cannot act on the wrong tasks.
 */
export function deriveToken(secret: Buffer, { list, databaseUrl }: Settings, port: number): string {
  const scope = JSON.stringify([list, databaseUrl, port]);
  return createHmac("sha256", secret).update(scope).digest("hex").slice(0, 48);
}
