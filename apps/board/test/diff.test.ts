import { execFileSync } from "node:child_process";
import { chmodSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
import { formatRejection, parseDiff } from "../src/server/diff.js";

/** Git's own diff from some files to whatever `change` makes of them. */
function createDiff(files: Record<string, string>, change: (at: (name: string) => string) => void) {
  const cwd = scratchFolder();
  const git = (...argv: string[]) => execFileSync("git", argv, { cwd, encoding: "utf8" });
  const at = (name: string) => path.join(cwd, name);
  git("init", "-q");
  for (const [name, text] of Object.entries(files)) writeFileSync(at(name), text);
  git("add", "-A");
  const tree = git("write-tree").trim();
  change(at);
  git("add", "-A");
  return git("diff", "--cached", "-M", tree);
}

const listFiles = (...paths: string[]) =>
  paths.map((path) => ({ path, additions: 0, deletions: 0, binary: false }));

test("every kind of change is matched with its file", () => {
  const before = { "old name": "same\n", gone: "bye\n", "run.sh": "ls\n", link: "file\n" };
  const diff = createDiff(before, (at) => {
    renameSync(at("old name"), at("new name"));
    rmSync(at("gone"));
    chmodSync(at("run.sh"), 0o755);
    rmSync(at("link"));
    symlinkSync("elsewhere", at("link"));
    writeFileSync(at('naïve "one".txt'), "++ b/forged\n");
  });
  const files = listFiles("new name", "gone", "run.sh", "link", 'naïve "one".txt');
  expect(parseDiff({ diff, files, truncated: false }).files).toMatchObject([
    { hunks: [] },
    { change: "deleted", hunks: [{ lines: ["-bye"] }] },
    { mode: { from: "100644", to: "100755" }, hunks: [] },
    { mode: { to: "120000" }, hunks: [{ lines: ["-file"] }, { lines: { 0: "+elsewhere" } }] },
    { change: "added", hunks: [{ lines: ["+++ b/forged"] }] },
  ]);
});

test("characters that could disguise code are made visible, and a cut line says so", () => {
  const text = `\tsafe\u202e\x1b[2J\r\n${"x".repeat(3000)}\n`;
  const diff = createDiff({}, (at) => writeFileSync(at("a"), text));
  const [file] = parseDiff({ diff, files: listFiles("a"), truncated: false }).files;
  expect(file?.hunks?.[0]?.lines).toEqual([
    "+\tsafe\\u202e\\u001b[2J␍",
    `+${"x".repeat(1998)}… [1002 more characters not shown]`,
  ]);
});

test("a truncated diff has no lines for the file that was cut, or those after it", () => {
  const diff = createDiff({}, (at) => {
    for (const name of "abc") writeFileSync(at(name), `${name}1\n${name}2\n`);
  });
  const countHunks = (end: string) =>
    parseDiff({
      diff: diff.slice(0, diff.indexOf(end)),
      files: listFiles(..."abc"),
      truncated: true,
    }).files.map(({ hunks }) => hunks?.length);
  expect(countHunks("diff --git a/c")).toEqual([1, 1, undefined]);
  expect(countHunks("+a2")).toEqual([undefined, undefined, undefined]);
});

test("a rejection names the file and line of each comment", () => {
  const comments = [
    { path: "a.ts", line: 3, code: "+  retry(1);", text: "Use three" },
    { path: "b.ts", line: 9, code: "-check();", text: "Keep this" },
  ];
  expect(formatRejection("Nearly. ", comments)).toBe(
    "Nearly.\n\na.ts:3: Use three\n> retry(1);\n\nb.ts:9 (removed line): Keep this\n> check();",
  );
});
