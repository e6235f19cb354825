import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { type OpenOptions, openTaskList } from "@tasks/core";
import { withoutSandbox } from "@tasks/test-support/sandbox";
import { scratchFolder } from "@tasks/test-support/scratch";
import { onTestFinished } from "vitest";

export const bin = fileURLToPath(new URL("../dist/bin.js", import.meta.url));

export interface Surroundings {
  /** Added to the environment. `undefined` removes a variable. */
  env?: NodeJS.ProcessEnv;
  cwd?: string;
}

export interface Ending {
  code: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
}

export interface Running {
  child: ChildProcessWithoutNullStreams;
  /** What it has printed so far. */
  output: { stdout: string; stderr: string };
  ended: Promise<Ending>;
}

/** The built program, with a home, a working folder and a list of its own for one test. */
export function program(surroundings: Surroundings = {}) {
  const home = scratchFolder();
  const dir = path.join(home, ".tasks");
  const cwd = surroundings.cwd ?? scratchFolder();
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    USERPROFILE: home,
    USER: "tester",
    TASKS_LIST: "demo",
    ...withoutSandbox,
    ...surroundings.env,
  };

  /** Starts it with stdin open. It is killed if it outlives the test. */
  function start(argv: string[], own: Surroundings = {}): Running {
    const child = spawn(process.execPath, [bin, ...argv], {
      cwd: own.cwd ?? cwd,
      env: { ...env, ...own.env },
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    const output = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream].setEncoding("utf8").on("data", (text) => {
        output[stream] += text;
      });
    }
    child.stdin.on("error", () => {});
    const ended = new Promise<Ending>((resolve, reject) => {
      child.on("error", reject).on("close", (code, signal) => resolve({ code, signal, ...output }));
    });
    return { child, output, ended };
  }

  function run(argv: string[], own: Surroundings & { input?: string } = {}): Promise<Ending> {
    const { child, ended } = start(argv, own);
    child.stdin.end(own.input);
    return ended;
  }

  /** Runs it with `--json`, and gives the value with the exit code as `exit`. */
  async function json(argv: string[], own: Surroundings & { input?: string } = {}) {
    const { code, stdout } = await run(argv.toSpliced(1, 0, "--json"), own);
    return { ...JSON.parse(stdout), exit: code };
  }

  /** The same list through the library, to arrange and check without starting a process. */
  async function open(options: OpenOptions = {}) {
    const list = await openTaskList({ env, cwd, oneShot: true, onWarning() {}, ...options });
    onTestFinished(() => list.close());
    return list;
  }

  return { home, dir, folder: path.join(dir, "demo"), cwd, env, start, run, json, open };
}
