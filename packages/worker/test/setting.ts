import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { type OpenOptions, openTaskList, type PlannedTask } from "@tasks/core";
import { createRuntime } from "@tasks/runtime";
import { scratchFolder } from "@tasks/test-support/scratch";
import { onTestFinished } from "vitest";
import { type WorkEvent, type WorkOptions, work } from "../src/index.js";

const identity = {
  GIT_AUTHOR_NAME: "Tester",
  GIT_COMMITTER_NAME: "Tester",
  GIT_AUTHOR_EMAIL: "t@example.com",
  GIT_COMMITTER_EMAIL: "t@example.com",
};

export const diamond: PlannedTask[] = [
  { key: "top", subject: "Top" },
  { key: "left", subject: "Left", blockedBy: ["top"] },
  { key: "right", subject: "Right", blockedBy: ["top"] },
  { subject: "Bottom", blockedBy: ["left", "right"] },
];

export function independent(count: number): PlannedTask[] {
  return Array.from({ length: count }, (_, at) => ({ subject: `Task ${at + 1}` }));
}

/** A list with a plan in it, a folder to work in, and a way to run a worker on them. */
export async function setting(plan: PlannedTask[], listOptions: OpenOptions = {}) {
  const [dir, cwd] = [scratchFolder(), scratchFolder()];
  async function open(options: OpenOptions = {}) {
    const list = await openTaskList({ dir, list: "demo", ...options });
    onTestFinished(() => list.close());
    return list;
  }
  const list = await open(listOptions);
  await list.plan(plan);
  const runtime = createRuntime({ dir: list.settings.runsFolder });
  onTestFinished(() => runtime.close());
  const events: WorkEvent[] = [];
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=Tester", "-c", "user.email=t@example.com", ...args], {
      cwd,
      encoding: "utf8",
    }).trim();

  function commit(file: string, text: string) {
    writeFileSync(path.join(cwd, file), text);
    git("add", file);
    git("commit", "--quiet", "--message", `Write ${file}`);
  }

  return {
    ...{ dir, cwd, list, runtime, events, open, git, commit },
    work: (executor: WorkOptions["executor"] | string, options: Partial<WorkOptions> = {}) =>
      work({
        ...{ list, runtime, cwd, onEvent: (event) => void events.push(event) },
        executor: typeof executor === "string" ? { command: executor } : executor,
        ...options,
      }),
    task: async (id: number) => (await list.get(id)) ?? Promise.reject(new Error(`No #${id}`)),
    /** Runs a shell script in the project, as its user. */
    sh: (script: string) =>
      execFileSync("bash", ["-ec", script], {
        cwd,
        encoding: "utf8",
        env: { ...process.env, ...identity },
        stdio: "pipe",
      }).trim(),
    /** The files on the integration branch. */
    landed: (branch = "tasks/demo") =>
      git("-c", "core.quotePath=false", "ls-tree", "-r", "--name-only", branch).split("\n"),
    read: (file: string) =>
      existsSync(path.join(cwd, file)) ? readFileSync(path.join(cwd, file), "utf8") : undefined,
    notices: () => events.flatMap((event) => (event.kind === "notice" ? event.message : [])),
    hasSeen: (kind: WorkEvent["kind"]) => events.some((event) => event.kind === kind),
  };
}

/** As `setting`, in a repository with one commit and no identity. */
export async function repository(plan: PlannedTask[], listOptions: OpenOptions = {}) {
  const here = await setting(plan, listOptions);
  here.git("init", "--quiet", "--initial-branch", "main");
  here.git("config", "user.useConfigOnly", "true");
  here.commit("shared.txt", "start\n");
  return here;
}

/** As `repository`, with an identity, so that tasks can commit. */
export async function project(count = 1, listOptions: OpenOptions = {}) {
  const here = await repository(independent(count), listOptions);
  here.sh("git config user.name Dev; git config user.email dev@example.com");
  const work: typeof here.work = (executor, options) =>
    here.work(executor, { worktree: true, retries: 0, ...options });
  return { ...here, work };
}

export interface ScriptedTurn {
  id: string;
  /** Counts the turns on this task, from 1. */
  turn: number;
  prompt: string;
  cwd: string;
  signal: AbortSignal;
  sh(script: string): string;
}

/**
 * An agent in this process. `play` gives its answer, or the fields of its result message. With
 * neither it says that the task is done. Each turn spends 100 tokens and one cent.
 */
export function scriptedAgent(play: (turn: ScriptedTurn) => unknown) {
  const turns: ScriptedTurn[] = [];
  async function* messages({
    prompt,
    cwd,
    signal,
  }: Pick<ScriptedTurn, "prompt" | "cwd" | "signal">) {
    const id = prompt.match(/task #(\d+)/)?.[1] ?? "";
    const sh = (script: string) =>
      execFileSync("bash", ["-ec", script], { cwd, encoding: "utf8", stdio: "pipe" }).trim();
    const turn = {
      id,
      turn: turns.filter((each) => each.id === id).length + 1,
      prompt,
      cwd,
      signal,
      sh,
    };
    turns.push(turn);
    const answer = (await play(turn)) ?? "Done\nTASK COMPLETE";
    const spent = { usage: { input_tokens: 90, output_tokens: 10 }, total_cost_usd: 0.01 };
    yield {
      type: "result",
      ...spent,
      ...(typeof answer === "string" ? { result: answer } : answer),
    };
  }
  return { agent: { protocol: "stream", messages } as const, turns };
}

/** A clock that skips every wait. */
export function fastClock() {
  let skipped = 0;
  return {
    now: () => Date.now() + skipped,
    async sleep(milliseconds: number) {
      const end = Date.now() + skipped + milliseconds;
      await new Promise((resolve) => setTimeout(resolve, 5));
      skipped = Math.max(skipped, end - Date.now());
    },
  };
}

/** A promise that the test settles. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
