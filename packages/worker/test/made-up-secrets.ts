import { generateKeyPairSync, randomBytes } from "node:crypto";

const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/** Credentials are made when a test runs, so that no scanner finds one in this repository. */
export function randomText(length: number): string {
  return Array.from(randomBytes(length), (byte) => letters[byte % letters.length]).join("");
}

export function githubToken(): string {
  return `ghp_${randomText(36)}`;
}

export function privateKey(): string {
  const pair = generateKeyPairSync("ed25519");
  return String(pair.privateKey.export({ type: "pkcs8", format: "pem" })).trim();
}
