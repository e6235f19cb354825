import { fileURLToPath } from "node:url";
import type { Executor } from "@tasks/worker";
import type { Option, OptionValues } from "../frame/command.js";
import { UsageError } from "../frame/errors.js";
import { choose } from "../frame/values.js";

const toolKinds = ["edit", "delete", "move", "execute", "fetch", "switch_mode", "other", "all"];

export const executorOptions = {
  run: { value: "COMMAND", help: "Run this shell command on each task" },
  agent: { value: "NAME", choices: ["claude"], help: "Give each task to this agent" },
  acp: { value: "COMMAND", help: "Give each task to the ACP agent that this starts" },
  allow: {
    value: "KINDS",
    parse: (text: string, name: string): string[] =>
      text.split(",").map((kind) => choose(toolKinds, kind.trim(), name)),
    help: "What an ACP agent may do beyond reading, such as edit,execute or all",
  },
} as const satisfies Record<string, Option>;

export function executorOf(
  input: OptionValues<typeof executorOptions> & { agentArguments: string[] },
  hasDoubleDash: boolean,
): Executor {
  const { run, agent, acp, allow, agentArguments: args } = input;
  if ([run, agent, acp].filter((given) => given !== undefined).length !== 1) {
    throw new UsageError("Say what does the tasks, with one of --run, --agent and --acp.");
  }
  if (args.length > 0 && (run !== undefined || !hasDoubleDash)) {
    throw new UsageError("Put a command with spaces in quotes, and an agent's arguments after --.");
  }
  if (allow && acp === undefined) {
    throw new UsageError("--allow is for --acp. Claude Code takes its own arguments after --.");
  }
  if (run !== undefined) return { command: run };
  const program = fileURLToPath(new URL("./bin.js", import.meta.url));
  return {
    agent:
      acp === undefined
        ? { protocol: "claude", args }
        : { protocol: "acp", command: acp, args, allow },
    mcpServer: { command: process.execPath, args: [program, "mcp"] },
  };
}
