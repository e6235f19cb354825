import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { missingGitHubTools } from "@tasks/test-support/github";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { scratchFolder } from "@tasks/test-support/scratch";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { play, setUp, workCommand } from "./story.mjs";

beforeEach((context) => skipIfMissing(context, missingGitHubTools()));

const slow = { timeout: 400_000 };

test("the example takes a labelled issue to a merged pull request", slow, async ({ signal }) => {
  const example = fileURLToPath(new URL("./run.mjs", import.meta.url));
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [example], { signal });
  expect(stderr).toBe("");
  expect(
    stdout.match(/(?<=^✓ #\d )[^:]+/gm)?.filter((name) => name !== "Slugs for titles"),
  ).toEqual([
    ...["Document slugify", "Add slugify", "Fix CI", "Address maintainer's review"],
    "Merge origin/main into tasks/1-slugs-for-titles",
  ]);
  expect(stdout).toContain("# The pull request: Add slugify, for titles in URLs");
  expect(stdout).toMatch(/# The closed issue:\s+worker: The pull request was merged/);
});

test(
  "a worker that is killed at each step repeats no comment, task or pull request",
  slow,
  async ({ signal }) => {
    const scratch = scratchFolder();
    const setting = await setUp(scratch);
    const { github, project, env } = setting;
    const pidFile = path.join(scratch, "worker.pid");
    const told = new Set<string>();
    let [isOver, kills] = [false, 0];
    function start() {
      const child = spawn("tasks", workCommand, {
        cwd: project,
        env,
        stdio: ["ignore", "pipe", "ignore"],
      });
      writeFileSync(pidFile, String(child.pid));
      // Each of these lines follows a change to the list.
      createInterface(child.stdout).on("line", (line) => {
        if (line.startsWith("→") && !told.has(line) && told.add(line)) child.kill("SIGKILL");
      });
      return child.on("exit", (_, cause) => {
        kills++;
        if (cause === "SIGKILL" && !isOver) worker = start();
      });
    }
    let worker = start();
    async function kill() {
      const ended = worker.exitCode === null && !worker.signalCode && once(worker, "exit");
      worker.kill("SIGKILL");
      await ended;
    }
    onTestFinished(async () => {
      isOver = true;
      github.stop();
      await kill();
    });
    // A push or a write takes effect, and the worker never learns of it.
    const hook = `#!/bin/sh\ngrep -q refs/heads/tasks/ && kill -9 "$(cat '${pidFile}')"\n`;
    writeFileSync(path.join(scratch, "app.git", "hooks", "post-receive"), hook, { mode: 0o755 });
    github.beforeReply = async ({ isWrite }) => !isWrite || kill().then(() => false);
    async function until(holds) {
      while (!holds()) {
        expect(worker.exitCode).toBe(null);
        await delay(200, undefined, { signal });
      }
    }
    const { issue, pull } = await play(setting, until, () => {});
    const tasks = async (...words: string[]) =>
      JSON.parse(
        (await promisify(execFile)("tasks", [...words, "--json"], { cwd: project, env })).stdout,
      );
    await expect
      .poll(async () => (await tasks("show", "1")).task.metadata.github.stopped)
      .toBeDefined();

    expect(kills).toBeGreaterThan(15);
    expect(github.pulls).toHaveLength(1);
    expect(issue.comments.map(({ by }) => by)).toEqual([
      "worker",
      "worker",
      "stranger",
      "maintainer",
    ]);
    expect(pull.threads[0].comments.map(({ by }) => by)).toEqual(["maintainer", "worker"]);
    expect([...github.reruns.values()]).toEqual([1]);
    expect(await tasks("list", "--all")).toMatchObject({ total: 6 });
    expect(github.violations).toEqual([]);
  },
);
