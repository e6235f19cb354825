import {
  type Agent,
  agentPresets,
  completedTasks,
  type PresetName,
  type RunSpec,
} from "@tasks/runtime";
import { type Option, type OptionValues, toFlag } from "../framework/command.js";
import type { Context } from "../framework/context.js";
import { quoted, UsageError } from "../framework/errors.js";

/** A teammate is a function, so only the library can start one. */
const types = [
  "local_bash",
  "local_agent",
  "remote_agent",
  "local_workflow",
  "monitor_mcp",
  "dream",
] as const;
const toolKinds = [
  "edit",
  "delete",
  "move",
  "execute",
  "fetch",
  "switch_mode",
  "other",
  "all",
] as const;

/** The options that choose a type, or belong to only some. */
export const typeOptions = {
  keepChildren: { help: "Do not kill processes that outlive the command" },
  type: { value: "TYPE", choices: types, help: "What to run (default: a shell command)" },
  agent: {
    value: "NAME",
    choices: Object.keys(agentPresets) as PresetName[],
    help: "Give the prompt to this agent",
  },
  model: { value: "NAME", help: "The model that --agent uses" },
  acp: { value: "COMMAND", help: "Give the prompt to the ACP agent that this starts" },
  agentArg: {
    value: "ARG",
    many: true,
    help: "An argument for the agent, as --agent-arg=--model=opus",
  },
  allow: {
    value: "KIND",
    many: true,
    choices: toolKinds,
    help: "What the agent may do beyond reading",
  },
  worktree: { help: "Let the agent work in a copy of the repository, on a new branch" },
  url: { value: "URL", help: "The A2A or MCP server" },
  header: {
    value: "'NAME: VALUE'",
    many: true,
    parse: parseHeader,
    help: "A header for that server",
  },
  server: { value: "COMMAND", help: "The MCP server to start for a monitor" },
} as const satisfies Record<string, Option>;

type Options = OptionValues<typeof typeOptions>;

const agentOptions = ["agent", "model", "acp", "agentArg", "allow"];
const optionsByType: Record<(typeof types)[number], string[]> = {
  local_bash: ["keepChildren"],
  local_agent: [...agentOptions, "worktree"],
  remote_agent: ["url", "header"],
  local_workflow: [],
  monitor_mcp: ["url", "header", "server"],
  dream: agentOptions,
};

export async function createRunSpec(
  words: string[],
  options: Options,
  context: Context,
): Promise<RunSpec> {
  const { type = options.agent || options.acp ? "local_agent" : "local_bash", url } = options;
  const misplaced = Object.keys(typeOptions).find(
    (key) => key !== "type" && key in options && !optionsByType[type].includes(key),
  );
  if (misplaced)
    throw new UsageError(`${toFlag(misplaced)} does not apply to a run of type ${type}.`);
  const headers = options.header && Object.fromEntries(options.header);

  switch (type) {
    case "local_bash": {
      const isArgv = context.hasDoubleDash && words.length > 0;
      const command = isArgv ? words : requireOneArgument(words, "COMMAND");
      return { type, command, keepChildren: options.keepChildren };
    }
    case "local_agent": {
      const agent =
        toAgent(options) ?? throwUsageError("Name the agent: --agent NAME, or --acp COMMAND.");
      return {
        type,
        agent,
        prompt: requireOneArgument(words, "The prompt"),
        worktree: options.worktree,
      };
    }
    case "remote_agent":
      return {
        type,
        url: url ?? throwUsageError("Name the server: --url URL."),
        headers,
        prompt: requireOneArgument(words, "The prompt"),
      };
    case "local_workflow":
      return {
        type,
        module: requireOneArgument(words.slice(0, 1), "The module"),
        args: words.slice(1),
      };
    case "monitor_mcp":
      if (!url === !options.server)
        throwUsageError("Name one server: --server COMMAND, or --url URL.");
      return {
        type,
        uri: requireOneArgument(words, "The resource's URI"),
        command: options.server,
        url,
        headers,
      };
    case "dream": {
      if (words[0] !== undefined) throwUsageError(`Did not expect ${quoted(words[0])}.`);
      const list = await context.openList();
      const purgeCount = await list.countPurges();
      return { type, agent: toAgent(options), purgeCount, list: await completedTasks(list) };
    }
  }
}

export function toAgent({ agent, model, acp, agentArg: args, allow }: Options): Agent | undefined {
  if (agent && acp) throwUsageError("Give --agent or --acp, not both.");
  if (allow && !agent && !acp)
    throwUsageError("--allow needs an agent: --agent NAME, or --acp COMMAND.");
  if (model && !agent)
    throwUsageError("--model needs --agent. Give an ACP agent its own flag for the model.");
  if (acp) return { protocol: "acp", command: acp, args, allow };
  return agent && { protocol: agent, args, allow, model };
}

function requireOneArgument([word, extra]: string[], name: string): string {
  if (!word?.trim()) throwUsageError(`${name} is missing.`);
  if (extra !== undefined)
    throwUsageError(`Did not expect ${quoted(extra)}. Put text with spaces in quotes.`);
  return word;
}

function parseHeader(text: string, name: string): [string, string] {
  const [, field, value = ""] = text.match(/^\s*([\w-]+)\s*:\s*(.*)$/) ?? [];
  // What was typed is not repeated, since it may be a secret.
  return field
    ? [field, value]
    : throwUsageError(`${name} takes a header such as 'Authorization: Bearer TOKEN'.`);
}

function throwUsageError(message: string): never {
  throw new UsageError(message);
}
