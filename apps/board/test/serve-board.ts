import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import path from "node:path";
// The built package, since the page exists only there.
import { startBoard } from "@tasks/board";
import { type OpenOptions, openTaskList } from "@tasks/core";
import { createRuntime } from "@tasks/runtime";
import { startProxy } from "@tasks/test-support/faulty-proxy";
import { scratchFolder } from "@tasks/test-support/scratch";
import { createWorker, type WorkOptions } from "@tasks/worker";
import { onTestFinished } from "vitest";

/** A board on a list of its own. `host` starts runs as another process would. */
export async function serveBoard(options: OpenOptions = {}) {
  const dir = scratchFolder();
  const list = await openTaskList({
    dir,
    list: "demo",
    agent: "maya",
    oneShot: true,
    onWarning() {},
    ...options,
  });
  const runs = { dir: list.settings.runsFolder };
  const [runtime, host] = [createRuntime(runs), createRuntime(runs)];
  const board = await startBoard({ list, runtime });
  onTestFinished(async () => {
    await board.close();
    await host.close();
    await list.close();
  });
  const buildUrl = (route: string) => board.url.replace("/?", `${route}?`);
  /** Starts the board again, after `board.close()`. */
  async function restart() {
    const restarted = await startBoard({ list, runtime });
    onTestFinished(restarted.close);
    return restarted;
  }
  return { list, runtime, host, board, restart, url: board.url, buildUrl };
}

/** One task in each of the four columns, with ids 1 to 4: done, in progress, ready, blocked. */
export async function servePlan(options: OpenOptions = {}) {
  const all = await serveBoard(options);
  await all.list.plan([
    { key: "schema", subject: "Design the schema", labels: ["db"] },
    { key: "api", subject: "Write the API", blockedBy: ["schema"], activeForm: "Writing routes" },
    { subject: "Write the guide", description: "Mention quotas", labels: ["docs"], priority: 0 },
    { subject: "Ship it", blockedBy: ["api"] },
  ]);
  await all.list.complete(1, { result: "Three tables" });
  const agent = all.list.as("codex", { oneShot: false });
  await agent.claim(2);
  return { ...all, agent };
}

/** Puts a proxy that can fail in front of a board, and returns it with the address through it. */
export async function addProxy(url: string) {
  const proxy = await startProxy(Number(new URL(url).port));
  return { proxy, proxyUrl: url.replace(/:\d+/, `:${proxy.port}`) };
}

/** A board with one task, and a repository that has `files`. */
export async function serveRepository(files: Record<string, string>, options = {}) {
  const board = await serveBoard(options);
  await board.list.create({ subject: "Add the tax" });
  const cwd = scratchFolder();
  const git = (...argv: string[]) => execFileSync("git", argv, { cwd, encoding: "utf8" });
  git("init", "-q");
  git("config", "user.name", "Maya");
  git("config", "user.email", "maya@example.com");
  for (const [name, text] of Object.entries(files)) writeFileSync(path.join(cwd, name), text);
  git("add", "-A");
  git("commit", "-qm", "Start");

  function startWorker(options: Omit<WorkOptions, "list" | "runtime">, name = "worker") {
    const list = board.list.as(name, { oneShot: false });
    const worker = createWorker({ list, runtime: board.host, cwd, ...options });
    onTestFinished(async () => void (await worker.stop()));
    return worker.start();
  }
  return { ...board, cwd, git, startWorker };
}
