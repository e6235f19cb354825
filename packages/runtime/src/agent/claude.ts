import { rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { causeOf } from "../errors.js";
import { argvOf } from "../processes/command.js";
import { type JsonProcess, startJsonProcess } from "../processes/json-process.js";
import type { Execution, Fields, RunContext } from "../run-type.js";
import type { AgentSpec, AgentState, PresetAgent } from "./agent-spec.js";
import { type AgentMessage, Transcript } from "./transcript.js";

// Only partial messages carry true output counts while the agent is at work.
const streamJson = [
  "-p",
  "--output-format",
  "stream-json",
  "--verbose",
  "--include-partial-messages",
];

export async function startClaude(
  agent: PresetAgent,
  { prompt, mcpServers = {}, gate }: AgentSpec,
  run: RunContext<AgentState>,
  cwd: string,
): Promise<Execution<AgentState>> {
  const args = [...streamJson, ...(agent.args ?? [])];
  const servers = Object.entries(mcpServers);
  // A file, because a server's variables may be secret and anyone can read a command line.
  const configFile = path.join(run.folder, "mcp.json");
  if (servers.length > 0) {
    const config = servers.map(([name, { command, args, env }]) => [name, { command, args, env }]);
    const text = JSON.stringify({ mcpServers: Object.fromEntries(config) });
    writeFileSync(configFile, text, { mode: 0o600 });
    args.push("--mcp-config", configFile);
  }
  const trusted = servers.filter(([, server]) => server.trusted).map(([name]) => `mcp__${name}`);
  if (trusted.length > 0) args.push("--allowedTools", ...trusted);

  const removeConfig = (): void => rmSync(configFile, { force: true });
  try {
    const client = await startJsonProcess(run, argvOf(agent.command ?? ["claude"], args), cwd);
    const prompted = Promise.resolve(gate?.()).then(() => client.stdin.end(prompt));
    const ended = Promise.all([follow(client, new Transcript(run)), prompted]);
    return { ended: ended.then(([outcome]) => outcome).finally(removeConfig) };
  } catch (error) {
    removeConfig();
    throw error;
  }
}

async function follow(client: JsonProcess, transcript: Transcript): Promise<Fields<AgentState>> {
  try {
    for await (const message of client.messages) transcript.add(message as AgentMessage);
  } catch (error) {
    return { error: `The agent cannot be understood. ${causeOf(error)}. ${client.lastWords()}` };
  }
  const exitCode = await client.exited;
  const outcome = transcript.outcome();
  if (!outcome) return { error: `The agent gave no result. ${client.lastWords()}` };
  if (exitCode === 0 || outcome.error) return outcome;
  return { ...outcome, error: `The agent failed after its answer. ${client.lastWords()}` };
}
