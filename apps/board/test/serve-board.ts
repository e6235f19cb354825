// The built package, since the page exists only there.
import { startBoard } from "@tasks/board";
import { type OpenOptions, openTaskList } from "@tasks/core";
import { createRuntime } from "@tasks/runtime";
import { startProxy } from "@tasks/test-support/faulty-proxy";
import { scratchFolder } from "@tasks/test-support/scratch";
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
  return { list, runtime, host, board, url: board.url, buildUrl };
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
