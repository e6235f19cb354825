import { defineCommand } from "../framework/command.js";
import { initProject } from "../init/init-project.js";
import { configFlags, settingOptions, toSettings } from "../work/options.js";

export default defineCommand({
  details: [
    "Finds your agent and the project's install and test commands, runs them once in a clean",
    "workspace, and writes tasks.config.json. After that, tasks plan and tasks work need no flag.",
    "",
    "Flags override its guesses, and what the file already says is kept. A guess that fails is not",
    "saved unless you say so.",
  ].join("\n"),
  options: {
    yes: { short: "y", help: "Ask nothing" },
    ...settingOptions,
    trust: configFlags.trust,
  },
  examples: ["tasks init", 'tasks init --agent codex --check "npm run test:unit" --yes'],
  run: ({ yes, trust, ...values }, context) =>
    initProject({ flags: toSettings(values, context), yes, trust }, context),
});
