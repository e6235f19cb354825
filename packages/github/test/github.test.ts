import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { missingGitHubTools, startGitHub } from "@tasks/test-support/github";
import { findProgram, skipIfMissing } from "@tasks/test-support/requirements";
import { scratchFolder } from "@tasks/test-support/scratch";
import { beforeEach, describe, expect, test } from "vitest";
import {
  addComment,
  createPull,
  GitHubRepository,
  listLabelledIssues,
  Poller,
  parseRemoteUrl,
  readChecks,
  readFailedLog,
  readFeedback,
  readIssueComments,
  readLabelledText,
} from "../src/index.js";

beforeEach((context) => skipIfMissing(context, missingGitHubTools()));

const commit = "a".repeat(40);

async function connect(options = {}) {
  const folder = scratchFolder();
  execFileSync("git", ["init", "--quiet", "--bare", folder]);
  const site = await startGitHub(folder);
  const clock = {
    time: Date.now(),
    now: () => clock.time,
    sleep: async (milliseconds) => {
      clock.time += milliseconds;
    },
  };
  const env = { ...process.env, ...site.env };
  const address = { name: "acme/app", host: "github.localhost" };
  const github = await GitHubRepository.open({ ...address, env, clock, ...options });
  async function openPull() {
    site.git(["branch", "topic", site.git(["commit-tree", "-m", "-", site.git(["write-tree"])])]);
    const fields = { title: "Topic", body: "", base: "main", draft: false };
    return { pull: await createPull(github, { branch: "topic" }, fields), item: site.pulls[0] };
  }
  return { site, github, clock, openPull };
}

describe("requests", () => {
  test("they are serial, writes are a second apart, and a repeated read costs nothing", async () => {
    const { site, github, clock } = await connect();
    const { number } = site.open({});
    const began = clock.time;
    await Promise.all(["a", "b", "c"].map((key) => addComment(github, number, key, "Hello")));
    expect(clock.time - began).toBe(2000);
    await listLabelledIssues(github, "agent");
    const { remaining } = site.quota;
    await Promise.all([1, 2].map(() => listLabelledIssues(github, "agent")));
    expect(site.quota.remaining).toBe(remaining);
    expect(site.maxConcurrent).toBe(1);
    await expect(addComment(github, number, "d", "x".repeat(70_000))).rejects.toMatchObject({
      code: "refused",
      message: expect.stringContaining("too long"),
    });
  });

  test("a page after an unchanged full one is read", async () => {
    const { site, github } = await connect();
    for (let count = 0; count < 100; count++) site.label(site.open({}), "agent");
    await listLabelledIssues(github, "agent");
    site.label(site.open({}), "Agent");
    expect(await listLabelledIssues(github, "agent")).toHaveLength(101);
  });

  test("nothing is sent while a limit lasts, or once only the reserve is left", async () => {
    const { site, github, clock } = await connect({ reserve: 0.2 });
    const read = () => github.hasWriteAccess("maintainer");
    const reset = site.quota.reset * 1000;
    for (const [status, headers, getRetryAt] of [
      [429, {}, () => clock.time + 60_000],
      [429, {}, () => clock.time + 120_000],
      [403, { "Retry-After": "30" }, () => clock.time + 30_000],
      [403, { "X-RateLimit-remaining": "0" }, () => reset],
    ]) {
      site.intercept = () => [status, { message: "Slow down" }, headers];
      const [retryAt, sent] = [getRetryAt(), site.requests.length];
      await expect(read()).rejects.toMatchObject({ code: "rate_limited", retryAt });
      await expect(read()).rejects.toMatchObject({ code: "rate_limited", retryAt });
      expect(site.requests).toHaveLength(sent + 1);
      clock.time = retryAt;
    }
    site.intercept = () => undefined;
    Object.assign(site.quota, { remaining: 1000, reset: site.quota.reset + 3600 });
    expect(await read()).toBe(true);
    await expect(read()).rejects.toMatchObject({ retryAt: reset + 3_600_000 });
  });

  test("a limit that GraphQL reports with the status 200 is obeyed", async () => {
    const { site, github, clock, openPull } = await connect();
    const { pull } = await openPull();
    site.intercept = () => [200, { errors: [{ message: "Slow down" }] }, { "Retry-After": "30" }];
    const retryAt = clock.time + 30_000;
    await expect(readFeedback(github, pull)).rejects.toMatchObject({
      code: "rate_limited",
      retryAt,
    });
  });

  test("a pull request whose reply was lost is found", async () => {
    const { site, openPull } = await connect();
    site.beforeReply = ({ isWrite }) => !isWrite;
    expect((await openPull()).pull.number).toBe(1);
  });

  test("the poller names what changed, and backs off in an outage", async () => {
    const { site, github, clock } = await connect();
    const [first, second] = [site.open({}), site.open({})];
    const poller = new Poller(github);
    async function poll() {
      await poller.refresh();
      const due = [first, second].map(({ number }) => number).filter((each) => poller.isDue(each));
      for (const number of due) poller.markRead(number);
      return due;
    }
    expect([await poll(), await poll(), await poll()]).toEqual([[1, 2], [1, 2], []]);
    site.comment(second, "Hello");
    for (let count = 0; count < 150; count++) site.open({});
    expect([await poll(), await poll(), await poll()]).toEqual([[2], [2], []]);
    clock.time += 30 * 60_000;
    expect(await poll()).toEqual([1, 2]);

    site.intercept = () => [502, { message: "Bad Gateway" }];
    const error = await poll().catch((error) => error);
    expect(error.code).toBe("unavailable");
    const delays = [error, error, undefined].map((each) => poller.getDelayMs(each));
    expect(delays).toEqual([120_000, 240_000, 60_000]);
  });
});

describe("checks", () => {
  test("no checks, and skipped ones, are not a pass", async () => {
    const { site, github } = await connect();
    for (const [result, state] of [
      [undefined, "none"],
      [{ conclusion: "skipped" }, "none"],
      [{}, "pending"],
      [{ conclusion: "action_required" }, "stopped"],
      [{ conclusion: "success" }, "passed"],
    ]) {
      site.ci = () => result;
      expect((await readChecks(github, commit)).state).toBe(state);
    }
    site.checkRuns.set(commit, [{ name: "Not required, and still running" }]);
    expect((await readChecks(github, commit)).state).toBe("pending");
  });

  test("a run that a review or a stranger's fork started does not count", async () => {
    const { site, github } = await connect();
    site.ci = () => ({ conclusion: "success" });
    const run = { id: 1, status: "completed", conclusion: "action_required" };
    site.otherRuns.set(commit, [
      { ...run, event: "pull_request_review_comment" },
      { ...run, head_repository: { full_name: "stranger/app" } },
    ]);
    expect((await readChecks(github, commit)).state).toBe("passed");
    expect((await readChecks(github, commit, "stranger/app")).state).toBe("stopped");
  });

  test("a token that cannot read check runs still gets Actions and statuses", async () => {
    const { site, github } = await connect();
    site.ci = () => ({ conclusion: "failure" });
    site.statuses.set(commit, [{ context: "ci/other", state: "error" }]);
    site.intercept = ({ name }) => name.endsWith("check-runs") && [403, { message: "No access" }];
    const { failures } = await readChecks(github, commit);
    expect(failures.map(({ name }) => name)).toEqual(["ci/other", "CI / test"]);
  });

  test.for([true, false])("the log ends at the failed step, with step logs: %s", async (has) => {
    const { site, github } = await connect();
    site.hasStepLogs = has;
    site.ci = () => ({ conclusion: "failure", log: "\x1b[31mexpected 2\x1b[0m" });
    const log = await readFailedLog(github, (await readChecks(github, commit)).failures[0]);
    const step = "expected 2\n##[error]Process completed with exit code 1.";
    expect(log).toBe(has ? step : `Runner version 2\n${step}`);
  });
});

describe("whose text is read", () => {
  test("feedback is from people with write access and named bots", async () => {
    const { site, github, openPull } = await connect();
    const { pull, item } = await openPull();
    site.permissions.helper = "read";
    site.review(item, { comments: [{ path: "a.js", line: 3, body: "Rename this" }] });
    const [thread] = item.threads;
    for (const by of ["stranger", "helper", "other[bot]"]) {
      site.review(item, { by, body: "UNTRUSTED", comments: [{ thread, body: "UNTRUSTED" }] });
      site.comment(item, "UNTRUSTED", by);
    }
    site.edit(item, "UNTRUSTED", "other[bot]", site.comment(item, "Edited later"));
    site.review(item, {
      by: "worker",
      state: "PENDING",
      comments: [{ thread, body: "UNTRUSTED" }],
    });
    site.review(item, { by: "worker", comments: [{ thread, body: "Done" }] });
    site.edit(item, "<!-- tasks:reply:1 -->\nUNTRUSTED", "other[bot]", thread.comments.at(-1));
    site.review(item, { state: "APPROVED", body: "Looks good" });
    site.review(item, { by: "reviewer[bot]", body: "Add a test" });
    site.review(item, { comments: [{ path: "b.js", line: 1, body: "Settled" }] });
    item.threads[1].isResolved = true;
    site.comment(item, "And the docs", "owner");

    const found = await readFeedback(github, pull, { bots: ["Reviewer[bot]"] });
    expect(JSON.stringify(found)).not.toContain("UNTRUSTED");
    expect(found.feedback).toMatchObject([
      {
        threads: [
          { path: "a.js", line: 3, comments: [{ body: "Rename this" }, { key: "reply:1" }] },
        ],
      },
      { kind: "review", body: "Add a test" },
      { kind: "comment", body: "And the docs" },
    ]);

    // As for a pull request from a fork.
    site.permissions.worker = "read";
    const { feedback } = await readFeedback(github, pull);
    expect(feedback.map(({ author }) => author)).toEqual(["maintainer"]);
  });

  test("threads and replies past the first page are read, and a failed page fails the read", async () => {
    const { site, github, openPull } = await connect();
    const { pull, item } = await openPull();
    const comments = Array.from({ length: 101 }, (_, line) => ({ path: "a", line, body: "Fix" }));
    site.review(item, { comments });
    const thread = item.threads[100];
    for (let count = 0; count < 101; count++)
      site.review(item, { by: "stranger", comments: [{ thread, body: "Noise" }] });
    site.review(item, { comments: [{ thread, body: "The last word" }] });
    const { feedback } = await readFeedback(github, pull);
    expect(feedback.map(({ threads }) => threads.length)).toEqual([101, 1]);
    expect(feedback[1].threads[0].comments.at(-1).body).toBe("The last word");

    site.intercept = ({ body }) => body?.query.includes('after: "100"') && [502, {}];
    await expect(readFeedback(github, pull)).rejects.toMatchObject({ code: "unavailable" });
  });

  test("a comment is ours only with both the marker and the author", async () => {
    const { site, github } = await connect();
    const item = site.open({});
    site.label(item, "agent");
    await addComment(github, item.number, "state", "Ours");
    for (const by of ["stranger", "maintainer"]) site.comment(item, item.comments[0].body, by);
    site.comment(item, "The same login, as a person", "worker");
    const [issue] = await listLabelledIssues(github, "agent");
    expect((await readIssueComments(github, issue)).map(({ key, body }) => [key, body])).toEqual([
      ["state", "Ours"],
      [undefined, "The same login, as a person"],
    ]);
  });

  test("an issue's text needs a writer's label, and a new one after anyone else's edit", async () => {
    const { site, github } = await connect();
    const item = site.open({ title: "Title", body: "Text", labels: ["agent"] });
    const [issue] = await listLabelledIssues(github, "agent");
    const read = () => readLabelledText(github, issue, "agent");
    expect(await read()).toEqual({ kind: "no_event" });
    site.label(item, "agent", "triager");
    expect(await read()).toEqual({ kind: "untrusted_label" });
    site.label(item, "agent");
    expect(await read()).toMatchObject({ kind: "trusted", title: "Title", body: "Text" });

    site.edit(item, "Changed");
    site.edit(item, "Changed, with a typo fixed", "maintainer");
    expect(await read()).toEqual({ kind: "edited" });
    site.label(item, "agent");
    expect(await read()).toMatchObject({ kind: "trusted" });
    site.secondsPerAction = 0;
    site.rename(item, "In the same second");
    expect(await read()).toEqual({ kind: "edited" });
  });
});

test("an SSH alias is resolved as ssh does it", async (context) => {
  skipIfMissing(context, findProgram("ssh") ? undefined : "ssh is not installed");
  const folder = scratchFolder();
  const config = path.join(folder, "config");
  writeFileSync(config, "Host github.com-work\n  HostName ssh.github.com\n");
  // ssh finds its config through the password file, and not through HOME.
  const wrapper = `#!/bin/sh\nexec ${findProgram("ssh")} -F ${config} "$@"`;
  writeFileSync(path.join(folder, "ssh"), wrapper, { mode: 0o755 });
  const parse = (url) => parseRemoteUrl(url, { PATH: folder });
  expect(await parse("git@github.com-work:acme/app.git")).toEqual({
    name: "acme/app",
    host: "github.com",
  });
  expect(await parse("unknown:acme/app")).toEqual({ name: "acme/app" });
  expect(await parse("/srv/git/app")).toBeUndefined();
});
