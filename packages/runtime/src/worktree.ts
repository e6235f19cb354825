import { RunError } from "./errors.js";

export interface Worktree {
  /** Any folder of the repository that it belongs to. */
  repository: string;
  path: string;
  branch: string;
  /** The commit that it started from. */
  base: string;
}

/** Set while a git hook runs, and they would point every command at the user's own checkout. */
const redirections = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"];

/** Runs git and gives what it printed. Throws `git_failed` with git's own message. */
export function git(cwd: string, args: readonly string[]): Promise<string> {
  const { spawn } = process.getBuiltinModule("node:child_process");
  const env = { ...process.env };
  for (const name of redirections) delete env[name];
  return new Promise((resolve, reject) => {
    const fail = (reason: string): void =>
      reject(new RunError("git_failed", `git failed in ${cwd}: ${reason}`));
    // In a group of its own, so that Ctrl-C does not end it halfway and leave its locks behind.
    const child = spawn("git", ["-C", cwd, ...args], {
      env,
      detached: true,
      stdio: ["ignore", "pipe", "pipe"],
    });
    const printed = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text: string) => {
        printed[name] += text;
      });
    }
    child.on("error", (error) => fail(error.message));
    child.on("close", (code, signal) => {
      if (code === 0) resolve(printed.stdout.trimEnd());
      else
        fail(printed.stderr.trim() || printed.stdout.trim() || `It ended with ${signal ?? code}`);
    });
  });
}

/** Checks out a new branch in a new folder. `base` is any revision, `HEAD` by default. */
export async function createWorktree(
  options: Omit<Worktree, "base"> & { base?: string },
): Promise<Worktree> {
  const { repository, path, branch } = options;
  const revision = `${options.base ?? "HEAD"}^{commit}`;
  const base = await git(repository, ["rev-parse", "--verify", "--end-of-options", revision]);
  await git(repository, ["worktree", "add", "--quiet", "-b", branch, "--", path, base]);
  return { repository, path, branch, base };
}

/** Commits whatever has changed, if anything has, and gives the worktree's latest commit. */
export async function commitWorktree({ path }: Worktree, message: string): Promise<string> {
  if (await git(path, ["status", "--porcelain", "--untracked-files=normal"])) {
    await git(path, ["add", "--all"]);
    // Nobody is there to answer a hook or to unlock a key, and the work must not be lost to either.
    const unattended = ["--quiet", "--no-verify", "--no-gpg-sign", "--message", message];
    await git(path, [...(await gitIdentity(path)), "commit", ...unattended]);
  }
  return git(path, ["rev-parse", "HEAD"]);
}

/** Removes the folder, unless it has uncommitted work, and the branch if asked. */
export async function removeWorktree(
  { repository, path, branch }: Worktree,
  { deleteBranch = false } = {},
): Promise<void> {
  await git(repository, ["worktree", "remove", "--", path]);
  if (deleteBranch) await git(repository, ["branch", "--quiet", "-D", "--", branch]);
}

/** Arguments that let git commit where the user has set no name. None where they have. */
export function gitIdentity(cwd: string): Promise<string[]> {
  return git(cwd, ["var", "GIT_COMMITTER_IDENT"]).then(
    () => [],
    () => ["-c", "user.name=tasks", "-c", "user.email=tasks@localhost"],
  );
}
