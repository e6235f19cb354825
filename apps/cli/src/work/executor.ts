import { fileURLToPath } from "node:url";
import type { Executor } from "@tasks/worker";
import type { Option, OptionValues } from "../framework/command.js";
import { UsageError } from "../framework/errors.js";
import { agentOf, typeOptions } from "../runs/run-spec.js";

export const executorOptions = {
  run: { value: "COMMAND", help: "Run this shell command on each task" },
  agent: { ...typeOptions.agent, help: "Give each task to this agent" },
  acp: { ...typeOptions.acp, help: "Give each task to the ACP agent that this starts" },
  agentArg: typeOptions.agentArg,
  allow: typeOptions.allow,
} as const satisfies Record<string, Option>;

export function executorOf(
  input: OptionValues<typeof executorOptions> & { agentArguments: string[] },
  hasDoubleDash: boolean,
): Executor {
  const { run, agentArg = [], agentArguments } = input;
  if (agentArguments.length > 0 && !hasDoubleDash) {
    throw new UsageError("Put a command with spaces in quotes, and an agent's arguments after --.");
  }
  const args = [...agentArg, ...agentArguments];
  const agent = agentOf({ ...input, agentArg: args });
  if (agent && run === undefined) {
    const program = fileURLToPath(new URL("./bin.js", import.meta.url));
    return { agent, mcpServer: { command: process.execPath, args: [program, "mcp"] } };
  }
  if (agent || run === undefined) {
    throw new UsageError("Say what does the tasks, with one of --run, --agent and --acp.");
  }
  if (args.length > 0) throw new UsageError("With --run, put the arguments in the command itself.");
  return { command: run };
}
