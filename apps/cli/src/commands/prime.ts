import { defineCommand } from "../framework/command.js";
import { buildPrimeText } from "../tasks/prime.js";

export default defineCommand({
  details:
    "What an agent needs after a restart or a compaction, in under 2 KB: its own tasks, what is " +
    "ready, recent results and the digest of earlier work.",
  options: {
    claudeCodeHook: { help: "Handle a Claude Code hook event on stdin (installed by tasks setup)" },
  },
  examples: ["tasks prime --as alice"],
  async run({ claudeCodeHook }, context) {
    if (claudeCodeHook) {
      const { answerHook } = await import("../claude-code/hook.js");
      const answer = await answerHook(() => context.openList());
      return answer && { json: answer, text: () => JSON.stringify(answer) };
    }
    const text = await buildPrimeText(await context.openList());
    return { json: { text }, text: () => text };
  },
});
