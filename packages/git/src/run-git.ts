import type { Wrapper } from "@tasks/sandbox";
import onExit from "signal-exit";
import { GitError } from "./errors.js";
import { decodePaths, encodePaths } from "./paths.js";

export interface GitOptions {
  input?: string;
  env?: NodeJS.ProcessEnv;
  /** Exit codes other than 0 that are an answer and not a failure. */
  answers?: readonly number[];
  /** Accepts a result by its output, whatever the exit code. */
  isAnswer?(result: GitResult): boolean;
  timeoutMs?: number;
  /** Ends git and whatever it started, such as ssh. So does the end of this process. */
  signal?: AbortSignal;
  /** Stop git after this many bytes of output. */
  maxOutput?: number;
}

export interface GitResult {
  exitCode: number;
  stdout: string;
  stderr: string;
}

/** Git sets these for a hook. They would point every command at the user's own checkout. */
export const gitLocationVariables: readonly string[] = [
  "GIT_DIR",
  "GIT_COMMON_DIR",
  "GIT_WORK_TREE",
  "GIT_INDEX_FILE",
  "GIT_OBJECT_DIRECTORY",
  "GIT_ALTERNATE_OBJECT_DIRECTORIES",
  "GIT_PREFIX",
];

/** Long enough to check out a very large repository with LFS. */
const defaultTimeoutMs = 15 * 60_000;

/**
 * Git 2.54 added hooks that are defined in the config, and `core.hooksPath` does not affect those.
 * Only later versions can turn them off by event.
 */
const hookEvents = [
  ...["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "post-rewrite"],
  ...["pre-merge-commit", "post-merge", "pre-rebase", "post-checkout", "post-index-change"],
  ...["pre-push", "pre-auto-gc", "reference-transaction"],
];

/** Nobody is there to answer a hook or unlock a key, and no setting may change what a command does. */
const unattended = [
  "core.hooksPath=/dev/null",
  ...hookEvents.map((event) => `hook.${event}.enabled=false`),
  "core.fsmonitor=false",
  "core.safecrlf=false",
  "core.quotePath=false",
  "core.warnAmbiguousRefs=false",
  "color.ui=false",
  "commit.gpgSign=false",
  "log.showSignature=false",
  "gc.auto=0",
  "maintenance.auto=false",
  "submodule.recurse=false",
  "rerere.enabled=false",
  // A task is completed only after its commit is on disk, and git does not flush by default.
  "core.fsync=objects,reference",
].flatMap((setting) => ["-c", setting]);

export interface GitConfinement {
  run<Value>(start: (wrap: Wrapper) => Promise<Value>): Promise<Value>;
}

/** By folder. It is kept here, so that no caller can run git in such a folder and forget it. */
export const confinements: Map<string, GitConfinement> = new Map();

/** Runs git with no hooks, no prompts and a time limit. Throws `git_failed` with git's message. */
export function runGit(
  cwd: string,
  args: readonly string[],
  options: GitOptions = {},
): Promise<GitResult> {
  const [, confinement] =
    [...confinements].find(([folder]) => `${cwd}/`.startsWith(`${folder}/`)) ?? [];
  if (!confinement) return spawnGit(cwd, args, options);
  return confinement.run((wrap) => spawnGit(cwd, args, options, wrap));
}

function spawnGit(
  cwd: string,
  args: readonly string[],
  options: GitOptions,
  wrap?: Wrapper,
): Promise<GitResult> {
  const { input, answers = [], timeoutMs = defaultTimeoutMs, maxOutput = Infinity } = options;
  const { signal } = options;
  const { spawn } = process.getBuiltinModule("node:child_process");
  const env: NodeJS.ProcessEnv = { ...process.env, GIT_TERMINAL_PROMPT: "0" };
  for (const name of gitLocationVariables) delete env[name];

  return new Promise((resolve, reject) => {
    const given = {
      argv: ["git", "-C", cwd, ...unattended, ...args],
      env: { ...env, ...options.env },
    };
    const launch = wrap?.({ ...given, cwd: "/" }) ?? given;
    const [program = "", ...words] = launch.argv;
    // In a session of its own, so that Ctrl-C does not end it halfway and ssh finds no terminal.
    const child = spawn(program, words, { env: launch.env, detached: true });
    const kill = (): void => {
      try {
        process.kill(-(child.pid as number), "SIGTERM");
      } catch {
        // It has already exited.
      }
    };
    const cleanUp = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
      killAtExit.delete(kill);
    };
    const fail = (reason: string): void => {
      cleanUp();
      const name = args.find((word) => /^[a-z-]+$/.test(word) && !word.startsWith("-"));
      reject(new GitError("git_failed", `git ${name} failed in ${cwd}: ${reason}`));
    };
    const stop = (reason: string): void => {
      kill();
      fail(reason);
    };
    const abort = (): void => stop("it was interrupted");
    const timer = setTimeout(() => stop(`it timed out after ${timeoutMs / 1000} s`), timeoutMs);
    if (signal) addKillAtExit(kill);
    signal?.addEventListener("abort", abort);
    if (signal?.aborted) abort();

    const chunks: Buffer[] = [];
    let [size, stderr] = [0, ""];
    // With `-z`, git prints paths as the bytes that they are, and reads them so.
    const hasPaths = args.includes("-z");
    child.stdin.on("error", () => {}).end(hasPaths && input ? encodePaths(input) : input);
    child.stdout.on("data", (chunk: Buffer) => {
      if (size > maxOutput) return;
      chunks.push(chunk);
      size += chunk.length;
      if (size > maxOutput) kill();
    });
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-4000);
    });
    child.on("error", (error) => fail(error.message));
    child.on("close", (code, endedBy) => {
      const exitCode = size > maxOutput ? 0 : (code ?? -1);
      const stdout = hasPaths
        ? decodePaths(Buffer.concat(chunks))
        : Buffer.concat(chunks).toString();
      // Git also exits with 1 after some errors, which it then prints, and so does its sandbox.
      const result = { exitCode, stdout, stderr };
      const isAnswer =
        options.isAnswer?.(result) ??
        (answers.includes(exitCode) && !/^(?:fatal|error|bwrap):/m.test(stderr));
      if (exitCode !== 0 && !isAnswer) {
        return fail(
          stderr.trim() || stdout.trim().slice(-500) || `it ended with ${endedBy ?? code}`,
        );
      }
      cleanUp();
      resolve(result);
    });
  });
}

const killAtExit = new Set<() => void>();
let isListening = false;

function addKillAtExit(kill: () => void): void {
  if (!isListening) {
    // Unlike the "exit" event, this includes a signal that ends the process.
    onExit(() => {
      for (const each of killAtExit) each();
    });
  }
  isListening = true;
  killAtExit.add(kill);
}

/** Runs git and returns what it printed, without the final line break. */
export async function git(
  cwd: string,
  args: readonly string[],
  options?: GitOptions,
): Promise<string> {
  return (await runGit(cwd, args, options)).stdout.trimEnd();
}

/** Arguments that let git commit where the user has set no name. None where they have. */
export async function gitIdentity(cwd: string): Promise<string[]> {
  const { stdout } = await runGit(cwd, ["config", "--get-regexp", "^(user|committer)\\."], {
    answers: [1],
  });
  const { GIT_COMMITTER_NAME, GIT_COMMITTER_EMAIL, EMAIL } = process.env;
  const hasName = GIT_COMMITTER_NAME || /^\w+\.name \S/m.test(stdout);
  const hasEmail = GIT_COMMITTER_EMAIL || EMAIL || /^\w+\.email \S/m.test(stdout);
  return [
    ...(hasName ? [] : ["-c", "user.name=tasks"]),
    ...(hasEmail ? [] : ["-c", "user.email=tasks@localhost"]),
  ];
}

/** Splits git's output into lines or, for `-z` output, into records. */
export function splitOutput(output: string, separator: "\n" | "\0" = "\n"): string[] {
  return output.split(separator).filter((record) => record !== "");
}
