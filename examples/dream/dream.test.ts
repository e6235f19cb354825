import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

test("the second dream adds to what the first one kept", () => {
  const example = fileURLToPath(new URL("dream.mjs", import.meta.url));
  expect(execFileSync(process.execPath, [example], { encoding: "utf8" })).toContain(`Folded in 1:
- #3 Add search: FTS5 over names
- #2 Store prices: Whole cents (notes: Floats lost a cent on refunds)
- #1 Choose a database: SQLite, in WAL mode`);
});
