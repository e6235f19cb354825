import { existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { program } from "./program.js";

// Makes the program take this system for macOS, in a sandbox that refuses to start ps and sysctl.
const sandbox = `
Object.defineProperty(process, "platform", { value: "darwin" });
const processes = require("node:child_process");
const { spawnSync } = processes;
processes.spawnSync = (file, ...rest) => {
  if (!/\\/(ps|sysctl)$/.test(file)) return spawnSync(file, ...rest);
  require("node:fs").writeFileSync(__dirname + "/denied", "");
  return { error: Object.assign(new Error("Operation not permitted"), { code: "EPERM" }) };
};`;

test("with ps and the boot id denied, list commands work and a live claim stands", async () => {
  const { json, open, home } = program();
  const preload = path.join(home, "sandbox.cjs");
  writeFileSync(preload, sandbox);
  const run = (...words: string[]) => json(words, { env: { NODE_OPTIONS: `-r "${preload}"` } });
  const outside = await open({ oneShot: false });
  await outside.create({ subject: "Held" });
  await outside.claim(1);

  expect(await run("add", "Free")).toMatchObject({ exit: 0 });
  expect(await run("claim")).toMatchObject({ exit: 0, task: { id: "2" } });
  expect(await run("done", "2")).toMatchObject({ exit: 0 });
  expect(await run("list")).toMatchObject({ exit: 0, total: 2 });
  expect(existsSync(path.join(home, "denied"))).toBe(true);
});
