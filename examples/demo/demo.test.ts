import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";

test("the demo takes its plan to a merged branch, past a failed check, a conflict and a question", async () => {
  const demo = fileURLToPath(new URL("./run.mjs", import.meta.url));
  const env = { ...process.env, DEMO_PACE_MS: "0" };
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [demo], { env });
  expect(stderr).toBe("");
  expect(stdout.match(/retrying\. The check failed/g)).toHaveLength(1);
  expect(stdout.match(/retrying\. Merge conflict/g)).toHaveLength(1);
  expect(stdout).toContain("a javascript: URL was accepted");
  expect(stdout).toContain("asks: Which licence");
  expect(stdout).toMatch(/tasks report\n9 completed/);
  expect(stdout).toContain("7 test files passed");
});
