import { type Problem, singleLine } from "@tasks/core";
import { defineCommand, exitCodes } from "../framework/command.js";
import { style } from "../terminal/style.js";
import { countOf } from "../terminal/wording.js";

export default defineCommand({
  details:
    "Names unreadable files, one-sided and dangling edges, cycles and leftovers.\n" +
    "The exit code is 1 while any problem remains.",
  options: { fix: { help: "Mend what has one right answer. Nothing is destroyed" } },
  examples: ["tasks doctor", "tasks doctor --fix"],
  async run({ fix }, context) {
    const list = await context.openList();
    const problems = await list.doctor({ fix });
    const remaining = problems.filter(({ fixed }) => !fixed);
    return {
      exitCode: remaining.length > 0 ? exitCodes.failed : exitCodes.done,
      json: { problems, remaining: remaining.length },
      text: () => [...problems.map(lineOf), verdict(problems.length, remaining)],
    };
  },
});

function lineOf({ message, fixed }: Problem): string {
  return `${fixed ? style.green("✓ Fixed:") : style.red("✗")} ${singleLine(message)}`;
}

function verdict(found: number, remaining: Problem[]): string {
  if (found === 0) return "No problems found.";
  if (remaining.length === 0) return `Fixed ${countOf(found, "problem")}.`;
  const fixable = remaining.filter((problem) => problem.fixable).length;
  const advice =
    fixable > 0 ? `To mend ${fixable}: tasks doctor --fix` : "Mend by hand, as said above.";
  return `${countOf(remaining.length, "problem")} left. ${advice}`;
}
