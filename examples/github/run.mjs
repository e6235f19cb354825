// Takes a labelled issue to a merged pull request, with a scripted agent and a stand-in for GitHub on
// loopback. It needs no network or key, once scripts/install-gh.sh has been run.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { missingGitHubTools } from "@tasks/test-support/github-server";
import { play, setUp, workCommand } from "./story.mjs";

if (missingGitHubTools()) {
  console.error(`The example cannot run: ${missingGitHubTools()}.`);
  process.exit(1);
}

const scratch = mkdtempSync(path.join(tmpdir(), "tasks-github-"));
const setting = await setUp(scratch);
const { github, project, env } = setting;
const words = workCommand.map((word) => (word.includes(" ") ? `"${word}"` : word));
console.log(`$ tasks ${words.join(" ")}`);
const worker = spawn("tasks", workCommand, { cwd: project, env, stdio: ["ignore", 1, 2] });
const ended = once(worker, "exit");

async function until(test) {
  while (!test()) {
    if (worker.exitCode !== null || worker.signalCode) throw new Error("The worker has ended.");
    await delay(200);
  }
}

// Ctrl-C is for the worker. This process stays to clear up.
process.on("SIGINT", () => {});
process.on("SIGTERM", () => worker.kill());
try {
  const { issue, pull } = await play(setting, until, (text) => console.log(`\n# ${text}`));
  console.log(`\n# The pull request: ${pull.title}\n\n${pull.body}\n\n# The ${issue.state} issue:`);
  for (const { by, body } of issue.comments)
    console.log(`\n${by}: ${body.replace(/^<!--.*\n/, "")}`);
  if (github.violations.length > 0) throw new Error(github.violations.join("\n"));
  console.log("\n# The worker would now wait for the next issue.");
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  worker.kill();
  await ended;
  github.stop();
  rmSync(scratch, { recursive: true, force: true });
}
