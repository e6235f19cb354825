import type { Reply } from "./script.js";
import type { Tool } from "./wire-formats/wire-format.js";

type Call = { tool: Tool; input: unknown };

/** The call that carries out a step with the tools that this agent offers, if it has one. */
export function findCall(step: Exclude<Reply, { text: string }>, tools: Tool[]): Call | undefined {
  const pick = (inputs: Record<string, unknown>): Call | undefined => {
    const tool = tools.find(({ name }) => name in inputs);
    return tool && { tool, input: inputs[tool.name] };
  };
  if ("name" in step) {
    const tool = tools.find(({ name }) => name === step.name) ?? { name: step.name };
    return { tool, input: step.input ?? {} };
  }
  if ("mcp" in step) {
    const pattern = new RegExp(`tasks_*${step.mcp}$`);
    const tool = tools.find(({ namespace = "", name }) => pattern.test(namespace + name));
    if (tool) return { tool, input: step.input ?? {} };
    // Claude Code defers MCP tools, and still runs a call to one.
    const isDeferred = tools.some(({ name }) => name === "ToolSearch");
    return isDeferred
      ? findCall({ name: `mcp__tasks__${step.mcp}`, input: step.input }, tools)
      : undefined;
  }
  if ("run" in step) {
    const input = { command: step.run, description: "A step" };
    return pick({
      Bash: input,
      bash: input,
      run_shell_command: input,
      exec_command: { cmd: step.run },
    });
  }
  const { write: file, content } = step;
  const lines = content
    .trimEnd()
    .split("\n")
    .map((line) => `+${line}\n`);
  return pick({
    Write: { file_path: file, content },
    write_file: { file_path: file, content },
    write: { filePath: file, content },
    apply_patch: `*** Begin Patch\n*** Add File: ${file}\n${lines.join("")}*** End Patch\n`,
  });
}
