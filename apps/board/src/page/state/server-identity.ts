import type { Proof } from "../../protocol.js";

type Identity = "verified" | "refused" | "lost";

/** It stays in memory. Whoever next serves a page at this origin can read the address and storage. */
const { key = "" } = document.documentElement.dataset;
let token = new URLSearchParams(location.search).get("token") ?? "";

const timeoutMs = 30_000;
let current: Promise<Identity> | undefined;

export function getToken(): string {
  return token;
}

/**
 * While the board is stopped, any local user can listen on its port. So the page talks only to a
 * server that has proved that it knows the key. After a restart, this also gives the new token.
 */
export function verifyServer(): Promise<Identity> {
  current ??= requestProof()
    .catch((): Identity => "lost")
    .then((identity) => {
      if (identity !== "verified") forgetServer();
      return identity;
    });
  return current;
}

/** Call it when the connection ends, because the next one may reach another program. */
export function forgetServer(): void {
  current = undefined;
}

async function requestProof(): Promise<Identity> {
  const nonce = crypto.randomUUID();
  const response = await fetch(`proof?nonce=${nonce}`, {
    // The page's own address, which a referrer would give, has the token in it.
    referrerPolicy: "no-referrer",
    signal: AbortSignal.timeout(timeoutMs),
  });
  const proof: Proof | undefined = await response.json().catch(() => undefined);
  const candidate = await sign(key, proof?.startId ?? "");
  if (proof?.signature !== (await sign(candidate, nonce))) return "refused";
  token = candidate;
  history.replaceState(null, "", `?token=${token}${location.hash}`);
  return "verified";
}

/** HMAC-SHA-256, in hexadecimal. */
async function sign(secret: string, text: string): Promise<string> {
  const encoder = new TextEncoder();
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  const imported = await crypto.subtle.importKey("raw", encoder.encode(secret), algorithm, false, [
    "sign",
  ]);
  const bytes = new Uint8Array(await crypto.subtle.sign("HMAC", imported, encoder.encode(text)));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
