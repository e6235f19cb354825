/** A 13-character FNV-1a hash of `0-9a-z`. It avoids node:crypto, which is slow to load. */
export function shortHash(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  }
  // The low digits first, since they vary most and callers keep only the start.
  return [...hash.toString(36).padStart(13, "0")].reverse().join("");
}
