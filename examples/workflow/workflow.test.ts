import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { createRuntime } from "@tasks/runtime";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";

test("the workflow packs a folder only when every script in it is sound", async () => {
  const cwd = scratchFolder();
  const module = fileURLToPath(new URL("check-scripts.mjs", import.meta.url));
  const check = () =>
    createRuntime({ dir: scratchFolder() }).run({
      type: "local_workflow",
      module,
      args: ["src"],
      cwd,
    });
  mkdirSync(path.join(cwd, "src"));
  writeFileSync(path.join(cwd, "src/good.js"), "1 + 1");
  writeFileSync(path.join(cwd, "src/bad.js"), "1 +");
  expect(await check()).toMatchObject({ status: "failed", error: "Syntax errors in bad.js" });
  expect(existsSync(path.join(cwd, "scripts.tar.gz"))).toBe(false);

  writeFileSync(path.join(cwd, "src/bad.js"), "1 + 2");
  expect(await check()).toMatchObject({ status: "completed", runCount: 3 });
  expect(existsSync(path.join(cwd, "scripts.tar.gz"))).toBe(true);
});
