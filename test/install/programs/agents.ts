import { spawn } from "node:child_process";
import { runAgent } from "@tasks/agents";

/** Runs a turn of a program that answers as Claude Code does. */
export async function ask(answer: string): Promise<string | undefined> {
  const line = JSON.stringify({ type: "result", result: answer });
  const command = ["sh", "-c", 'echo "$0"', line];
  return (await runAgent({ agent: { protocol: "claude", command }, prompt: "Go" }, { spawn }))
    .result;
}
