import { existsSync, readdirSync } from "node:fs";
import path from "node:path";
import type { Repository } from "../repository.js";
import { git, splitOutput } from "../run-git.js";
import { listModules } from "./confined-config.js";

/**
 * A sandbox has no credentials, so what checking out a commit would download is fetched into the
 * user's repository first, by the user's own configuration. A failure is left for the checkout to
 * report, since it may not need what is missing.
 */
export async function prefetch(
  repository: Repository,
  commit: string,
  signal?: AbortSignal,
): Promise<void> {
  const { gitDir } = repository;
  const usesLfs = existsSync(path.join(gitDir, "lfs"));
  await fetchMissingBlobs(repository, commit, signal).catch(() => {});
  await Promise.allSettled([
    usesLfs && fetchLfsObjects(repository, commit, signal),
    fetchSubmodules(repository, commit, signal),
  ]);
}

/** A partial clone downloads a file's content when git first needs it, which a diff does in one request. */
async function fetchMissingBlobs(
  repository: Repository,
  commit: string,
  signal?: AbortSignal,
): Promise<void> {
  const packs = readdirSync(path.join(repository.gitDir, "objects", "pack"));
  if (!packs.some((name) => name.endsWith(".promisor"))) return;
  const emptyTree = await repository.git(["hash-object", "-t", "tree", "/dev/null"]);
  await repository.git(["diff-tree", "-r", "--shortstat", emptyTree, commit], { signal });
}

async function fetchLfsObjects(
  repository: Repository,
  commit: string,
  signal?: AbortSignal,
): Promise<void> {
  const remotes = splitOutput(await repository.git(["remote"]));
  const remote = remotes.includes("origin") ? "origin" : remotes[0];
  if (remote) await repository.git(["lfs", "fetch", remote, commit], { signal });
}

async function fetchSubmodules(
  repository: Repository,
  commit: string,
  signal?: AbortSignal,
): Promise<void> {
  const modules = listModules(repository.gitDir);
  if (modules.length === 0) return;
  const names = await repository.git([
    "config",
    "-z",
    "--blob",
    `${commit}:.gitmodules`,
    "--get-regexp",
    "\\.path$",
  ]);
  for (const [, name = "", file = ""] of names.matchAll(/submodule\.([^\n\0]+)\.path\n([^\0]+)/g)) {
    // The commit chooses only among the submodules that the user has cloned, and never a URL.
    const module = modules.find((each) => each === `${repository.gitDir}/modules/${name}`);
    if (!module) continue;
    const wanted = await repository.git(["rev-parse", `${commit}:${file}`]);
    const run = (args: string[]): Promise<string> =>
      git(repository.root, [`--git-dir=${module}`, ...args], { signal });
    await run(["cat-file", "-e", wanted]).catch(() =>
      run(["fetch", "--quiet", "--no-recurse-submodules"]),
    );
  }
}
