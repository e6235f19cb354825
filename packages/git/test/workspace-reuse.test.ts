import { execFileSync } from "node:child_process";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "@tasks/test-support/scratch";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Repository, Workspace } from "../src/index.js";

const name = fc.constantFrom("a.txt", "b", "d", "d/a.txt", "d/e", "d/e/f.txt", "new", "out");
const action = fc.oneof(
  name.map((a) => `mkdir -p $(dirname ${a}); echo more >> ${a}`),
  name.map((a) => `rm -rf ${a}`),
  name.map((a) => `rm -rf ${a}; printf 'one\\r\\n' > ${a}`),
  name.map((a) => `rm -rf ${a}; mkdir -p ${a}; echo one > ${a}/a.txt`),
  name.map((a) => `sed -i.old 's/\\r//' ${a}; rm ${a}.old`),
  name.map((a) => `chmod +x ${a}`),
  name.map((a) => `chmod a-w ${a}`),
  name.map((a) => `git init -q ${a}`),
  name.map((a) => `git rm -rq --cached ${a}`),
  name.map((a) => `git update-index --skip-worktree ${a}; echo hidden >> ${a}`),
  name.map((a) => `echo /${a} >> .gitignore`),
  name.map((a) => `mv ${a} moved; ln -s "$PWD/moved" ${a}`),
  name.map((a) => `ln ${a} linked`),
  fc.tuple(name, name).map(([a, b]) => `mv ${a} ${b}`),
  fc.constantFrom(
    "echo '*.txt eol=crlf' > .gitattributes",
    "echo '*.txt eol=lf' > d/.gitattributes",
    "echo .gitattributes >> .gitignore",
    "rm .gitattributes",
    "git add -A; git commit -qm Work",
    "git stash -u",
    "git checkout -- .",
    "git config core.autocrlf true",
    "git sparse-checkout set d",
  ),
);
const use = fc.record({
  actions: fc.array(action, { minLength: 1, maxLength: 5, size: "max" }),
  isSaved: fc.boolean(),
  next: fc.nat(3),
});

function sh(cwd, script) {
  return execFileSync("sh", ["-c", script], { cwd, encoding: "utf8", stdio: "pipe" }).trim();
}

/** What git can tell apart: names, content, links and the executable bit. */
function listFiles(folder, prefix = "") {
  return readdirSync(folder).flatMap((name) => {
    if (name === ".git") return [];
    const file = path.join(folder, name);
    const stats = lstatSync(file);
    const title = `${prefix}${name} ${stats.mode & 0o100 ? "x" : "-"}`;
    if (stats.isDirectory()) return [title, ...listFiles(file, `${prefix}${name}/`)];
    return `${title} ${stats.isFile() ? JSON.stringify(readFileSync(file, "utf8")) : readlinkSync(file)}`;
  });
}

test("whatever was done in a workspace, a reset gives the files of a new one", async () => {
  const property = fc.asyncProperty(
    fc.boolean(),
    fc.array(use, { minLength: 1, maxLength: 3 }),
    async (hasAttributes, uses) => {
      const [root, folder] = [scratchFolder(), scratchFolder()];
      const first = sh(
        root,
        `git init -q; git config user.name Test; git config user.email test@example.com
        mkdir -p d/e; for file in a.txt b d/a.txt d/e/f.txt; do echo one > $file; done
        echo /out > .gitignore; ${hasAttributes ? "echo '*.txt eol=crlf' > .gitattributes" : ""}
        git add -A; git commit -qm First; git rev-parse HEAD`,
      );
      const commits = [first];
      const repository = await Repository.open(root);
      const reused = new Workspace(repository, path.join(folder, "reused"));
      await reused.reset("work", first);
      for (const [index, { actions, isSaved, next }] of uses.entries()) {
        sh(reused.folder, [...actions, "true"].join("\n"));
        if (isSaved) commits.push((await reused.save("Work", (commit) => `kept-${commit}`)).head);
        const commit = commits[next % commits.length];
        const fresh = new Workspace(repository, path.join(folder, `fresh${index}`));
        await Promise.all([reused.reset("work", commit), fresh.reset("work", commit)]);
        expect(listFiles(reused.folder)).toEqual(listFiles(fresh.folder));
      }
    },
  );
  const numRuns = process.env.EXHAUSTIVE ? 2000 : 40;
  await fc.assert(property, { seed: 1, numRuns });
}, 1_800_000);

const entries = {
  file: "echo one > x; git add x",
  folder: "mkdir x; echo one > x/a.txt; git add x",
  submodule: `git update-index --add --cacheinfo 160000,${"1".repeat(40)},x
    git config -f .gitmodules submodule.x.path x; git add .gitmodules`,
};

test.for([
  ["file", "folder"],
  ["file", "submodule"],
  ["submodule", "folder"],
  ["submodule", "submodule"],
] as const)("files left in the place of a %s do not reach a %s there", async (kinds) => {
  const [root, folder] = [scratchFolder(), scratchFolder()];
  sh(root, "git init -q; git config user.name Test; git config user.email test@example.com");
  const [from, to] = kinds.map((kind) =>
    sh(root, `rm -rf x .git/index; ${entries[kind]}; git commit-tree -m Work $(git write-tree)`),
  );
  const repository = await Repository.open(root);
  const reused = new Workspace(repository, path.join(folder, "reused"));
  const fresh = new Workspace(repository, path.join(folder, "fresh"));
  await reused.reset("work", from);
  sh(reused.folder, "rm -rf x; mkdir x; echo '*.txt eol=crlf' > x/.gitattributes");
  await Promise.all([reused.reset("work", to), fresh.reset("work", to)]);
  expect(listFiles(reused.folder)).toEqual(listFiles(fresh.folder));
});
