// Gives Claude the task tools in the Claude Agent SDK, with no separate server process.
// Run it with: node examples/claude-agent-sdk/agent.mjs "PROMPT"
import { createSdkMcpServer, query } from "@anthropic-ai/claude-agent-sdk";
import { openTaskList } from "@tasks/core";
import { createTaskToolbox, toClaudeAgentTools } from "@tasks/tools";

const list = await openTaskList({ asAgent: true });
const tools = toClaudeAgentTools(createTaskToolbox(list));
const tasks = createSdkMcpServer({ name: "tasks", tools, alwaysLoad: true });

const options = {
  mcpServers: { tasks },
  allowedTools: ["mcp__tasks"],
  // This repository does not install the SDK's own copy of Claude Code, so use the one on PATH.
  pathToClaudeCodeExecutable: "claude",
};
for await (const message of query({ prompt: process.argv[2], options })) {
  if (message.type === "result") console.log(message.result);
}
await list.close();
