import { type Problem, singleLine } from "@tasks/core";
import { defineCommand, exitCodes } from "../framework/command.js";
import { formatCount } from "../terminal/format.js";
import { style } from "../terminal/style.js";

export default defineCommand({
  details:
    "Reports unreadable files, broken dependencies, cycles and leftover files.\n" +
    "The exit code is 1 while any problem remains.",
  options: { fix: { help: "Apply safe automatic fixes" } },
  examples: ["tasks doctor", "tasks doctor --fix"],
  async run({ fix }, context) {
    const list = await context.openList();
    const problems = await list.doctor({ fix });
    const remaining = problems.filter(({ fixed }) => !fixed);
    return {
      exitCode: remaining.length > 0 ? exitCodes.failed : exitCodes.done,
      json: { problems, remaining: remaining.length },
      text: () => [...problems.map(formatProblem), summarize(problems.length, remaining)],
    };
  },
});

function formatProblem({ message, fixed }: Problem): string {
  return `${fixed ? style.green("✓ Fixed:") : style.red("✗")} ${singleLine(message)}`;
}

function summarize(found: number, remaining: Problem[]): string {
  if (found === 0) return "No problems found.";
  if (remaining.length === 0) return `Fixed ${formatCount(found, "problem")}.`;
  const fixable = remaining.filter((problem) => problem.fixable).length;
  const advice =
    fixable > 0 ? `To fix ${fixable}: tasks doctor --fix` : "Fix them by hand as described above.";
  return `${formatCount(remaining.length, "problem")} left. ${advice}`;
}
