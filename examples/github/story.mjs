// The repository of the example, and what its people do on GitHub.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { serveGitHub } from "@tasks/test-support/github-server";

const here = path.dirname(fileURLToPath(import.meta.url));

const check = `import { readdirSync } from "node:fs";

for (const file of readdirSync(".")) {
  if (file.endsWith(".mjs") && file !== "check.mjs") await import(\`./\${file}\`);
}
`;

export const workCommand = [
  ...["work", "--issues", "agent", "--acp", "scripted-agent", "--allow", "edit"],
  ...["--check", "node check.mjs", "--trust"],
];

/** Makes a bare repository, a clone of it and a stand-in for GitHub, all in `scratch`. */
export async function setUp(scratch) {
  const [origin, project, colleague, bin] = ["app.git", "app", "colleague", "bin"].map((name) =>
    path.join(scratch, name),
  );
  for (const folder of [origin, bin]) mkdirSync(folder);
  const github = await serveGitHub(origin);
  // Nothing of the user's own lists, git settings, agents or GitHub login is used.
  const env = {
    ...github.env,
    PATH: [bin, path.dirname(process.execPath), github.env.PATH].join(path.delimiter),
    ...{ HOME: scratch, USER: "you", TASKS_LIST: "app", EXAMPLE: here },
    // The scripted agent is harmless, and the example must run where there is no bubblewrap.
    TASKS_SANDBOX: "off",
  };
  const programs = { tasks: "../../apps/cli/dist/bin.js", "scripted-agent": "agent.mjs" };
  for (const [name, file] of Object.entries(programs)) {
    const launcher = `#!/bin/sh\nexec node "$EXAMPLE/${file}" "$@"\n`;
    writeFileSync(path.join(bin, name), launcher, { mode: 0o755 });
  }
  const git = (cwd, ...args) => execFileSync("git", args, { cwd, env, stdio: "pipe" });
  function pushToMain(file, text) {
    writeFileSync(path.join(colleague, file), text);
    git(colleague, "add", file);
    git(colleague, "commit", "--message", `Write ${file}`);
    git(colleague, "push", "origin", "HEAD:main");
  }
  const address = "git@github.localhost:acme/app.git";
  git(scratch, "config", "--global", "user.name", "Example");
  git(scratch, "config", "--global", "user.email", "example@example.com");
  git(scratch, "config", "--global", `url.${origin}.insteadOf`, address);
  git(origin, "init", "--bare", "--initial-branch=main");
  git(scratch, "clone", address, colleague);
  pushToMain("README.md", "# Helpers\n\n");
  pushToMain("check.mjs", check);
  // The default is a minute.
  pushToMain("tasks.config.json", '{ "github": { "pollInterval": "500ms" } }\n');
  git(scratch, "clone", address, project);

  // CI tests more than the worker's own check does.
  github.ci = (commit) => {
    const code = github.git(["ls-tree", commit, "slugify.mjs"])
      ? github.git(["show", `${commit}:slugify.mjs`])
      : undefined;
    return code === undefined || code.includes("toLowerCase")
      ? { conclusion: "success" }
      : { conclusion: "failure", log: "slugify: expected hello-world, got Hello-World" };
  };
  return { github, project, env, pushToMain };
}

/** Plays the people's part. `until(test)` resolves once the test holds, and `say` tells each step. */
export async function play({ github, pushToMain }, until, say) {
  say("A user opens an issue, and a maintainer labels it.");
  const issue = github.open({ title: "Slugs for titles", body: "Add a slugify function." });
  github.label(issue, "agent");
  const hasComment = (text) => issue.comments.some(({ body }) => body.includes(text));

  await until(() => hasComment("hyphen or an underscore"));
  say(
    "The agent has asked on the issue. A stranger's reply is ignored, and a maintainer's answers.",
  );
  github.comment(issue, "An underscore!", "stranger");
  github.comment(issue, "A hyphen, please.");

  await until(() => github.pulls[0]?.draft === false);
  const [pull] = github.pulls;
  const read = (file) => github.git(["show", `${pull.head.ref}:${file}`]);
  say("CI fails on the pull request. It is run again, and then its log becomes a task.");

  await until(() => read("slugify.mjs").includes("toLowerCase"));
  say("CI passes, and a maintainer leaves a review.");
  const comments = [{ path: "slugify.mjs", line: 1, body: "Please give s a real name." }];
  github.review(pull, { state: "CHANGES_REQUESTED", comments });

  await until(() => pull.threads[0].comments.length > 1);
  say("The thread has a reply. Now main gets a commit that conflicts.");
  pushToMain("README.md", "# Helpers\n\n- truncate\n");

  await until(() => read("README.md").includes("truncate"));
  say("The conflict is resolved, and a maintainer merges the pull request.");
  github.merge(pull);
  await until(() => hasComment("was merged"));
  return { issue, pull };
}
