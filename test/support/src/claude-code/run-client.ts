import { existsSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import {
  apiKey,
  type Environment,
  type EnvironmentOptions,
  prepareEnvironment,
} from "../agents/environment.js";
import { type Outcome, startCommand } from "../agents/run-command.js";
import type { Conversation, Script, Step } from "../agents/script.js";

export interface Terminal {
  /** All that the client has printed, without control sequences. */
  screen(): string;
  /** Types a line and presses Enter. */
  type(line: string): Promise<void>;
  /** Settles when the model has played its last step. */
  scriptEnded: Promise<void>;
}

export interface ClientOptions extends EnvironmentOptions {
  steps: Step[];
  /** Scripts for subagents, chosen by their prompts. */
  subagents?: Script[];
  prompt?: string;
  /** Settings such as `hooks`, laid over those in the config folder. */
  settings?: object;
  /** Servers to connect to. Their tools are allowed. */
  mcpServers?: Record<string, object>;
  /** More arguments for the client. */
  args?: string[];
  /** Runs the client on a terminal, until this function returns. */
  interactive?: (terminal: Terminal) => Promise<unknown>;
}

type ClientOutcome = Outcome & Pick<Conversation, "tools" | "results" | "requests">;

/** Plays a script through the real client, and gives the main conversation's record. */
export async function runClaudeCode(options: ClientOptions): Promise<ClientOutcome> {
  const environment = prepareEnvironment(options);
  const scripts = [...(options.subagents ?? []), { steps: options.steps }];
  const outcome = options.interactive
    ? await runOnTerminal(commandOf(options), scripts, environment, options.interactive)
    : await runPrinting(commandOf(options), scripts, environment);
  const [main] = outcome.conversations;
  if (!main)
    throw new Error(`The client never called the model:\n${outcome.stdout}${outcome.stderr}`);
  return { ...outcome, tools: main.tools, results: main.results, requests: main.requests };
}

function commandOf({ prompt = "go", settings, mcpServers, args = [] }: ClientOptions): string[] {
  const command = ["claude", prompt];
  if (settings) command.push("--settings", JSON.stringify(settings));
  if (mcpServers) {
    command.push("--mcp-config", JSON.stringify({ mcpServers }));
    command.push("--allowedTools", ...Object.keys(mcpServers).map((name) => `mcp__${name}`));
  }
  return [...command, ...args];
}

async function runPrinting(
  command: string[],
  scripts: Script[],
  environment: Environment,
): Promise<Outcome> {
  const printing = [...command, "-p", "--output-format", "stream-json", "--verbose"];
  const client = await startCommand(printing, scripts, environment);
  client.stdin.end();
  return client.outcome;
}

async function runOnTerminal(
  command: string[],
  scripts: Script[],
  environment: Environment,
  use: (terminal: Terminal) => Promise<unknown>,
): Promise<Outcome> {
  answerFirstRunQuestions(environment);
  const quoted = command.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");
  const onTerminal = ["script", "-qec", `stty cols 120 rows 40; exec ${quoted}`, "/dev/null"];
  const client = await startCommand(onTerminal, scripts, environment);

  const screen = (): string => stripVTControlCharacters(client.stdout());
  const type = async (line: string): Promise<void> => {
    client.stdin.write(line);
    // An Enter that arrives with the text counts as part of a paste.
    await delay(400);
    client.stdin.write("\r");
  };
  await Promise.race([use({ screen, type, scriptEnded: client.scriptEnded }), client.outcome]);

  // The client leaves on the second of two interrupts in quick succession.
  const interrupts = setInterval(() => client.stdin.write("\x03"), 200);
  return client.outcome.finally(() => clearInterval(interrupts));
}

function answerFirstRunQuestions({ cwd, home, env }: Environment): void {
  const file = path.join(env.CLAUDE_CONFIG_DIR ?? home, ".claude.json");
  const state = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {};
  const project = { ...state.projects?.[cwd], hasTrustDialogAccepted: true };
  const answers = {
    hasCompletedOnboarding: true,
    theme: "dark",
    customApiKeyResponses: { approved: [apiKey.slice(-20)], rejected: [] },
    projects: { ...state.projects, [cwd]: project },
  };
  writeFileSync(file, JSON.stringify({ ...state, ...answers }));
}
