import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { missingGitHubTools, startGitHub } from "@tasks/test-support/github";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { missingForSandbox } from "@tasks/test-support/sandbox";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { createRemote } from "./machines-setting.js";

beforeEach((context) => skipIfMissing(context, missingGitHubTools()));

const findLogin = 'printenv GH_TOKEN || cat "$REAL/.config/gh/made-up" 2>/dev/null';

/** Answers as Claude Code does, and says in each role whether it can find gh's login. */
const agent = `#!/bin/sh
read -r prompt; found=$(${findLogin} || echo nothing)
case $prompt in
  *"Plan the work"*) answer='[{\\"subject\\":\\"The planner found '$found'\\"}]';;
  *"Do the final review"*) answer="The reviewer found $found\\\\nTASK COMPLETE";;
  *) echo done > work.txt; answer="The agent found $found\\\\nTASK COMPLETE";;
esac
printf '{"type":"result","subtype":"success","result":"%s"}\\n' "$answer"`;

async function createProject(config: object) {
  const remote = createRemote();
  const github = await startGitHub(remote.folder);
  const machine = remote.addMachine(github.env);
  const { home, cwd, env, git } = machine;
  git("remote", "set-url", "origin", "git@github.localhost:acme/app.git");
  git("config", `url.${remote.folder}.insteadOf`, "git@github.localhost:acme/app.git");
  for (const [file, text] of [
    [`${home}/.local/bin/claude`, agent],
    [`${home}/.config/gh/made-up`, "a file"],
    [`${cwd}/tasks.config.json`, JSON.stringify(config)],
  ] as const) {
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, text, { mode: 0o755 });
  }
  Object.assign(env, { PATH: `${home}/.local/bin:${env.PATH}`, REAL: home });
  return { ...machine, github };
}

const work = ["work", "--issues", "agent", "--agent", "claude", "--allow", "edit"];

test("a detached worker does an issue in the sandbox, where no step finds gh's login", {
  timeout: 180_000,
}, async (context) => {
  skipIfMissing(context, missingForSandbox());
  const { github, json, run } = await createProject({});
  github.label(github.open({ title: "Work" }), "agent");
  const options = ["--sandbox", "--detach", "--check", `! (${findLogin})`];
  const started = await json([...work, ...options]);
  onTestFinished(async () => void (await run(["stop", started.run.id])));
  await expect.poll(() => github.pulls[0]?.draft, { timeout: 150_000 }).toBe(false);
  expect(github.pulls[0].body.match(/\w+ found \w+/g)).toEqual(
    ["reviewer", "planner", "agent"].map((role) => `${role} found nothing`),
  );
});

test("the config's bots need trust, and a worker with no login does not start", async () => {
  const { json } = await createProject({ github: { bots: ["critic[bot]"] } });
  expect(await json(work)).toMatchObject({ error: { code: "untrusted_config" } });
  const { error } = await json([...work, "--trust", "--detach"], { env: { GH_TOKEN: undefined } });
  expect(error.message).toContain("gh auth login");
});
