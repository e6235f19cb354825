import { singleLine } from "@tasks/core";
import { defineCommand, exitCodes } from "../framework/command.js";
import { duration, size } from "../framework/values.js";
import { createRunSpec, typeOptions } from "../runs/run-spec.js";
import { formatRunStatus } from "../runs/run-table.js";
import { openRuntime } from "../runs/runtime.js";
import { style } from "../terminal/style.js";

export default defineCommand({
  details:
    "Returns immediately. The run uses this folder and environment, and continues after the terminal closes.",
  arguments: {
    command: {
      many: true,
      optional: true,
      help: "One string for the shell, or after -- a program and its arguments. For other types: a prompt, a module or a resource's URI",
    },
  },
  options: {
    description: { short: "d", value: "TEXT", help: "What tasks ps calls it" },
    timeout: {
      value: "DURATION",
      parse: duration,
      help: "End it after this long, not counting pauses",
    },
    maxOutput: {
      value: "SIZE",
      parse: size,
      help: "The most disk that its output takes (default: 256mb)",
    },
    cwd: { value: "PATH", path: true, help: "Run it in another folder" },
    ...typeOptions,
  },
  examples: [
    'tasks run "npm test"',
    "tasks run --timeout 10m -- make -j4",
    'tasks run --agent claude --allow edit --worktree "Fix the flaky test"',
    'tasks run --type remote_agent --url https://agent.example.com "Summarise the logs"',
    "tasks run --type local_workflow release.mjs",
    'tasks run --type monitor_mcp --server "tasks mcp" tasks://list',
    "tasks run --type dream",
  ],
  async run({ command, description, timeout, maxOutput, cwd, ...options }, context) {
    // Opening the list makes the link, without which Claude Code would later move it elsewhere.
    if (context.settings.needsClaudeCodeLink) await context.openList();
    const run = await openRuntime(context.settings).start({
      ...(await createRunSpec(command, options, context)),
      description,
      cwd,
      timeoutMs: timeout,
      maxOutputBytes: maxOutput,
    });
    if (run.status === "failed") {
      return { json: { run }, text: () => formatRunStatus(run), exitCode: exitCodes.failed };
    }
    return {
      json: { run },
      text: () => [
        `Started ${style.bold(run.id)} ${singleLine(run.description)}`,
        style.dim(`Read it with: tasks output ${run.id} --follow`),
      ],
    };
  },
});
