import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
import { measureChanges, Repository } from "../src/index.js";

test("each size belongs to its own change, beside empty, missing and repeated ones", async () => {
  const cwd = scratchFolder();
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  const git = (...args) =>
    execFileSync("git", [...identity, ...args], { cwd, encoding: "utf8" }).trim();
  const commit = (files) => {
    for (const [name, text] of Object.entries(files)) writeFileSync(path.join(cwd, name), text);
    git("add", "--all");
    git("commit", "--message", "A change");
    return git("rev-parse", "HEAD");
  };
  git("init", "--quiet");
  const first = commit({ "a.txt": "1\n2\n" });
  const second = commit({ "a.txt": "1\n3\n4\n", "b\nabc\u2028def": "1\n", "c.bin": "\0" });
  const third = commit({ "d.txt": "1\n" });

  const sizes = await measureChanges(await Repository.open(cwd), [
    { from: first, to: first },
    { from: `${second}^`, to: second },
    { from: first, to: "1".repeat(40) },
    { from: first, to: third },
    { from: second, to: third },
    { from: third, to: third },
  ]);
  expect(sizes.map((size) => size && Object.values(size))).toEqual([
    [0, 0, 0],
    [3, 3, 1],
    undefined,
    [4, 4, 1],
    [1, 1, 0],
    [0, 0, 0],
  ]);
});
