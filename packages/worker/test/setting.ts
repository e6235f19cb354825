import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { type OpenOptions, openTaskList, type PlannedTask } from "@tasks/core";
import { createRuntime } from "@tasks/runtime";
import { scratchFolder } from "@tasks/test-support/scratch";
import { onTestFinished } from "vitest";
import { type WorkEvent, type WorkOptions, work } from "../src/index.js";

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
  const runtime = createRuntime({ dir: path.join(dir, "runs") });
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

/** A promise that the test settles. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
