import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

test("three teammates drain a list, and the task of the one that throws is released", () => {
  const example = fileURLToPath(new URL("teammates.mjs", import.meta.url));
  const output = execFileSync(process.execPath, [example], { encoding: "utf8" });
  expect(output).toContain(
    "carol failed: Out of quota. Released 1\nalice completed\nbob completed",
  );
  expect(output.match(/Done by (alice|bob)/g)).toHaveLength(6);
});
