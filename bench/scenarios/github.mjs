import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { openTaskList } from "@tasks/core";
import { createRuntime } from "@tasks/runtime";
import { missingGitHubTools, serveGitHub } from "@tasks/test-support/github-server";
import { work } from "@tasks/worker";
import { scratchHome } from "../frame/scratch.mjs";

export const title = "the requests that idle pull requests cost, against the stand-in for GitHub";

async function* messages({ prompt, cwd }) {
  const isPlanner = prompt.startsWith("Plan the work");
  if (!isPlanner) writeFileSync(path.join(cwd, "work.txt"), "done\n");
  yield { type: "result", result: isPlanner ? '[{ "subject": "Do it" }]' : "TASK COMPLETE" };
}

/** Time passes only when the worker sleeps, so an hour's polls come one after the other. */
function createClock(onSleep = () => {}) {
  let time = 0;
  return {
    now: () => time,
    async sleep(milliseconds) {
      time += milliseconds;
      onSleep(time);
    },
  };
}

export async function run({ quick, report }) {
  if (missingGitHubTools()) return console.log(`Skipped: ${missingGitHubTools()}.`);
  const [count, minutes] = quick ? [1, 2] : [10, 60];
  const scratch = scratchHome();
  const [origin, cwd] = ["app.git", "app"].map((name) => path.join(scratch.home, name));
  const script = `git config --global user.name Bench; git config --global user.email b@example.com
    git config --global "url.$1.insteadOf" "$0"; git init -q --bare -b main "$1"; git clone -q "$0" app
    cd app; git commit -q --allow-empty -m Start; git push -q origin HEAD:main`;
  scratch.run("sh", ["-ec", script, "git@github.localhost:acme/app.git", origin]);
  const github = await serveGitHub(origin);
  github.ci = () => ({ conclusion: "success" });
  // The worker runs in this process, and gives git and gh its environment.
  const ownEnvironment = process.env;
  process.env = { ...scratch.env, ...github.env };
  const list = await openTaskList(scratch.options);
  const runtime = createRuntime({ dir: list.settings.runsFolder });
  const executor = { agent: { protocol: "stream", messages } };
  const options = { list, runtime, cwd, executor, issues: "agent" };
  try {
    for (let at = 1; at <= count; at++)
      github.label(github.open({ title: `Issue ${at}` }), "agent");
    await work({ ...options, watch: false });
    assert.equal(github.pulls.length, count);
    for (const pull of github.pulls) github.review(pull, { state: "APPROVED" });

    const marks = [github.requests.length];
    const stop = new AbortController();
    const clock = createClock((time) => {
      if (time >= marks.length * minutes * 60_000) marks.push(github.requests.length);
      if (marks.length === 3) stop.abort();
    });
    const { warnings } = await work({ ...options, clock, signal: stop.signal });
    assert.deepEqual([...warnings, ...github.violations], []);
    for (const [at, period] of ["first", "next"].entries()) {
      const sent = github.requests.slice(marks[at], marks[at + 1]);
      const counted = sent.filter(({ status }) => status !== 304);
      const rest = counted.filter(({ name }) => name !== "POST /graphql");
      const what = `${count} issues and their pull requests, the ${period} ${minutes} minutes`;
      report({ what: `${what}: counted`, ours: counted.length, unit: "requests", atMost: 300 });
      report({ what: "  of those, REST", ours: rest.length, unit: "requests" });
      report({ what: "  sent, with the free ones", ours: sent.length, unit: "requests" });
    }
  } finally {
    github.stop();
    await runtime.close();
    await list.close();
    process.env = ownEnvironment;
  }
}
