import { RunError } from "../errors.js";

/** Validates an HTTP URL, and returns it without its query, which may hold a secret. */
export function toPublicUrl(url: string): string {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed || !/^https?:$/.test(parsed.protocol)) {
    throw new RunError(
      "invalid_input",
      "The server's address must begin with http:// or https://.",
    );
  }
  if (parsed.username || parsed.password) {
    throw new RunError("invalid_input", "Give credentials as a header, not in the address.");
  }
  return parsed.origin + parsed.pathname;
}
