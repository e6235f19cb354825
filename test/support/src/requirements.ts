import { existsSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

/** Where the install scripts put programs that only tests need. */
export function cacheFolder(): string {
  return process.env.TEST_CACHE_DIR ?? fileURLToPath(new URL("../../../.cache", import.meta.url));
}

/** The path of a program in the given folders, by default those of `PATH`. */
export function findProgram(
  name: string,
  folders: string[] = (process.env.PATH ?? "").split(path.delimiter),
): string | undefined {
  return folders.map((folder) => path.join(folder, name)).find((file) => existsSync(file));
}

/**
 * Skips the running test, with the reason, when something that it needs is missing.
 * With `REQUIRE_ALL_TESTS=1` the test fails instead, so that CI cannot pass by skipping.
 */
export function skipIfMissing(
  context: { skip(reason: string): void },
  missing: string | undefined,
): void {
  if (missing === undefined) return;
  if (process.env.REQUIRE_ALL_TESTS === "1") throw new Error(`This test must run, but ${missing}`);
  context.skip(missing);
}
