import { singleLine } from "@tasks/core";
import { openPullRequest } from "@tasks/worker";
import { defineCommand } from "../framework/command.js";
import { formatCount } from "../terminal/format.js";

export default defineCommand({
  details:
    "It pushes the integration branch, and lists the landed tasks in one pull request on GitHub.\nIt needs gh, the GitHub CLI. Run it again after more tasks have landed.",
  options: {
    draft: { help: "Open a new pull request as a draft" },
    base: { value: "BRANCH", help: "The branch to merge into (default: the remote's default)" },
    remote: { value: "NAME", help: "The git remote (default: the worker's, or origin)" },
  },
  examples: ["tasks pr", "tasks pr --draft --base develop"],
  async run({ draft, base, remote }, context) {
    const pull = await openPullRequest({ list: await context.openList(), draft, base, remote });
    const count = formatCount(pull.tasks.length, "task");
    const headline = {
      created: `Opened a pull request with ${count}`,
      updated: `Updated the pull request, which has ${count}`,
      unchanged: `The pull request is up to date, with ${count}`,
      merged: "The pull request has been merged, and nothing has landed since",
    }[pull.outcome];
    return { json: pull, text: () => [`${headline}: ${singleLine(pull.url)}`] };
  },
});
