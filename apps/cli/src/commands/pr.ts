import { singleLine } from "@tasks/core";
import { openPullRequest, type UnpushedCommit } from "@tasks/worker";
import { defineCommand } from "../framework/command.js";
import { taskId } from "../framework/values.js";
import { formatCount } from "../terminal/format.js";
import { ask, canAsk } from "../terminal/prompt.js";

export default defineCommand({
  details:
    "It pushes a plan's branch, or the list's, and describes the work in a pull request on GitHub.\nIt needs gh, the GitHub CLI. Run it again after more tasks have landed.",
  arguments: {
    plan: {
      optional: true,
      parse: taskId,
      help: "The plan (default: the one with work to publish)",
    },
  },
  options: {
    draft: { help: "Open it as a draft (default: while the plan is unfinished)" },
    base: { value: "BRANCH", help: "The branch to merge into (default: the remote's default)" },
    remote: { value: "NAME", help: "The git remote (default: the worker's, or origin)" },
    yes: { help: "Publish your own unpushed commits on the branch, without asking" },
  },
  examples: ["tasks pr", "tasks pr 7", "tasks pr --draft --base develop"],
  async run({ plan, draft, base, remote, yes }, context) {
    const confirm = yes ? async () => true : askToPublish;
    const list = await context.openList();
    const pull = await openPullRequest({ list, plan, draft, base, remote, confirm });
    const count = formatCount(pull.tasks.length, "task");
    const headline = {
      created: `Opened a ${pull.isDraft ? "draft " : ""}pull request with ${count}`,
      updated: `Updated the pull request, which has ${count}`,
      unchanged: `The pull request is up to date, with ${count}`,
      merged: "The pull request has been merged, and nothing has landed since",
    }[pull.outcome];
    return { json: pull, text: () => [`${headline}: ${singleLine(pull.url)}`] };
  },
});

async function askToPublish(commits: UnpushedCommit[]): Promise<boolean> {
  if (!canAsk()) return false;
  const lines = commits.map(
    ({ commit, title }) => `  ${commit.slice(0, 8)} ${singleLine(title)}\n`,
  );
  const count = formatCount(commits.length, "commit");
  process.stderr.write(`The branch has ${count} of your own, not yet pushed:\n${lines.join("")}`);
  return /^y(?:es)?$/i.test((await ask("Publish with the pull request? [y/N] ")) ?? "");
}
