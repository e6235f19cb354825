import { randomInt } from "node:crypto";

/** A random bigint that identifies one write, so that a retry can recognise its own work. */
export function randomToken(): string {
  return String(randomInt(1, 2 ** 48));
}
