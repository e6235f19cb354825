import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";

test("a model that forgets its list is reminded after ten turns, and finishes the plan", async () => {
  const program = fileURLToPath(new URL("run.mjs", import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, [program]);
  // The tenth edit's result comes with the reminder, which is what the script prints.
  const round = ["Claimed", ...Array(9).fill("Edited"), "<system-reminder>", "Updated"];
  expect(stdout.match(/^(Claimed|Edited|<system-reminder>|Updated)/gm)).toEqual([
    ...round,
    ...round,
  ]);
  expect(stdout).toContain("#2. [in_progress] Run the tests\n#1. [completed] Fix the parser");
  expect(stdout).toMatch(/No task is ready\. Every task is completed\.\n$/);
});
