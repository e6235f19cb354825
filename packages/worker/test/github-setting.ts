import { execFileSync } from "node:child_process";
import { startGitHub } from "@tasks/test-support/github";
import { scratchFolder } from "@tasks/test-support/scratch";
import { onTestFinished, vi } from "vitest";
import { createWorker, type WorkOptions } from "../src/index.js";
import { project, type ScriptedTurn, scriptedAgent } from "./setting.js";

const pollIntervalMs = 61_000;

/** A clock that skips every wait but that for the next poll, which lasts until `poll` is called. */
function pollClock() {
  let skipped = 0;
  let wake: (() => void) | undefined;
  const waits: number[] = [];
  return {
    waits,
    now: () => Date.now() + skipped,
    async sleep(milliseconds: number, signal?: AbortSignal) {
      if (milliseconds >= pollIntervalMs && signal) {
        waits.push(milliseconds);
        await new Promise<void>((resolve) => {
          wake = resolve;
          if (signal.aborted) resolve();
          signal.addEventListener("abort", () => resolve());
        });
        wake = undefined;
      }
      skipped += milliseconds;
    },
    /** Resolves once a whole poll has been made. */
    async poll() {
      await vi.waitUntil(() => wake, { timeout: 50_000 });
      const count = waits.length;
      wake?.();
      await vi.waitUntil(() => waits.length > count, { timeout: 50_000 });
    },
  };
}

/** A project whose origin is on the stand-in for GitHub. `play` may take over any turn of the agent. */
export async function onGitHub(play: (turn: ScriptedTurn) => unknown = () => undefined) {
  const here = await project(0);
  const { list, runtime, cwd, events } = here;
  const origin = scratchFolder();
  execFileSync("git", ["clone", "--quiet", "--bare", cwd, origin]);
  here.sh(`git remote add origin git@github.localhost:acme/app.git
    git config url.${origin}.insteadOf git@github.localhost:acme/app.git`);
  const github = await startGitHub(origin);
  for (const [name, value] of Object.entries(github.env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());

  const executor = scriptedAgent(async (turn) => {
    const answer = await play(turn);
    if (answer !== undefined) return answer;
    if (turn.prompt.startsWith("Plan the work")) return '[{ "subject": "Write the code" }]';
    if (turn.prompt.startsWith("Do the final review"))
      return "Title: Add a dark theme\n\nIt follows the system.\nTASK COMPLETE";
    turn.sh(`echo line-${turn.id} > f${turn.id}`);
    return `Wrote f${turn.id}.\nTASK COMPLETE`;
  });
  const withDefaults = (options: Partial<WorkOptions>, clock = pollClock()): WorkOptions => ({
    ...{ list, runtime, cwd, executor, clock, pr: true, retries: 0 },
    onEvent: (event) => void events.push(event),
    ...options,
    github: { pollIntervalMs, ...options.github },
  });

  return {
    ...{ ...here, origin, github, executor },
    /** Runs a worker until nothing is left. */
    follow: (options: Partial<WorkOptions> = {}) =>
      createWorker(withDefaults({ watch: false, ...options })).start(),
    /** Starts a worker that polls only when it is told to. */
    watch(options: Partial<WorkOptions> = {}) {
      const clock = pollClock();
      const worker = createWorker(withDefaults({ watch: true, ...options }, clock));
      onTestFinished(async () => void (await worker.stop()));
      return { ...clock, ended: worker.start(), stop: () => worker.stop() };
    },
    /** The plan #1, whose tasks follow it. */
    addPlan: (subjects = ["Write the code"]) =>
      list.plan([
        { key: "plan", subject: "Dark", description: "A dark theme", isPlan: true, cwd },
        ...subjects.map((subject) => ({ subject, parent: "plan" })),
      ]),
    /** Someone else pushes a commit that writes one file. */
    push(branch: string, file: string, text: string) {
      execFileSync(
        "bash",
        [
          "-ec",
          `git clone -q -b "$1" "$0" .; echo "$3" > "$2"; git add .
        git -c user.name=Other -c user.email=o@example.com commit -qm Theirs; git push -q`,
          origin,
          branch,
          file,
          text,
        ],
        { cwd: scratchFolder() },
      );
      return github.git(["rev-parse", branch]);
    },
    subjects: async () => (await list.list()).tasks.map(({ subject }) => subject),
    prompts: () => executor.turns.map(({ prompt }) => prompt).join("\n"),
    writes: () => github.requests.filter(({ isWrite }) => isWrite).map(({ name }) => name),
  };
}
