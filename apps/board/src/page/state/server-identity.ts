import { token } from "./storage.js";

type Identity = "verified" | "refused" | "lost";

const timeoutMs = 30_000;
let current: Promise<Identity> | undefined;

/**
 * While the board is stopped, any local user can listen on its port. So the page sends its token
 * only to a server that has proved that it knows the token already.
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
  const encoder = new TextEncoder();
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", encoder.encode(token), algorithm, false, [
    "verify",
  ]);
  const proof = await response.arrayBuffer();
  return (await crypto.subtle.verify("HMAC", key, proof, encoder.encode(nonce)))
    ? "verified"
    : "refused";
}
