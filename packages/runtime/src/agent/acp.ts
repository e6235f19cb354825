import { setImmediate as nextTurn } from "node:timers/promises";
import type { AnyMessage, McpServer, PromptResponse } from "@agentclientprotocol/sdk";
import { causeOf } from "../errors.js";
import { handshakeMs } from "../limits.js";
import { optionalPeer } from "../optional-peer.js";
import { argvOf } from "../processes/command.js";
import { startJsonProcess } from "../processes/json-process.js";
import type { Execution, Fields, RunContext } from "../run-type.js";
import { settlesWithin } from "../waiting.js";
import { AcpSession } from "./acp-session.js";
import type { AcpAgent, AgentSpec, AgentState, McpServerSpec } from "./agent-spec.js";
import { type AgentProgress, withTokens } from "./progress.js";

/** How long an agent has to wind up by itself before it is signalled. */
const courtesyMs = 500;

export async function startAcp(
  { command, args, allow = [] }: AcpAgent,
  { prompt, mcpServers = {}, gate }: AgentSpec,
  run: RunContext<AgentState>,
  cwd: string,
): Promise<Execution<AgentState>> {
  const acp = await optionalPeer("@agentclientprotocol/sdk", import("@agentclientprotocol/sdk"));
  const { Readable } = process.getBuiltinModule("node:stream");
  const child = await startJsonProcess(run, argvOf(command, args), cwd);
  const session = new AcpSession(run, allow, mcpServers);
  const connection = acp
    .client({ name: "tasks" })
    .onNotification("session/update", ({ params }) => session.record(params.update))
    .onRequest("session/request_permission", ({ params }) => session.decide(params))
    .connect({
      readable: Readable.toWeb(Readable.from(child.messages)) as ReadableStream<AnyMessage>,
      writable: new WritableStream({ write: child.send }),
    });
  const { agent } = connection;

  async function converse(): Promise<Fields<AgentState>> {
    try {
      const greeting = agent.request("initialize", {
        protocolVersion: acp.PROTOCOL_VERSION,
        clientCapabilities: {},
      });
      if (!(await settlesWithin(greeting, handshakeMs)))
        throw new Error("It does not answer in ACP");
      await greeting;
      const { sessionId } = await agent.request("session/new", {
        cwd,
        mcpServers: Object.entries(mcpServers).map(toAcpServer),
      });
      run.update({ sessionId });
      await gate?.();
      const response = await agent.request("session/prompt", {
        sessionId,
        prompt: [{ type: "text", text: prompt }],
      });
      // The SDK can hand over the response before the updates that came just ahead of it.
      await nextTurn();
      const { stopReason } = response;
      return {
        progress: withUsage(run.state.progress, response),
        error: stopReason === "end_turn" ? undefined : `The agent stopped early: ${stopReason}`,
      };
    } catch (error) {
      await settlesWithin(child.exited, courtesyMs);
      const data = error instanceof acp.RequestError && error.data;
      const detail = data ? ` ${JSON.stringify(data)}` : "";
      return { error: `The agent failed: ${causeOf(error)}${detail}. ${child.lastWords()}`.trim() };
    } finally {
      child.stdin.end();
      await settlesWithin(child.exited, courtesyMs);
      connection.close();
    }
  }

  const ended = converse();
  return {
    ended,
    async kill() {
      const { sessionId } = run.state;
      if (!sessionId) return;
      // It fails only if the agent has gone already.
      agent.notify("session/cancel", { sessionId }).catch(() => {});
      await settlesWithin(ended, courtesyMs);
    },
  };
}

function toAcpServer([name, server]: [string, McpServerSpec]): McpServer {
  const env = Object.entries(server.env ?? {}).map(([name, value]) => ({ name, value }));
  return { name, command: server.command, args: server.args ?? [], env };
}

/** `usage` is not yet a stable part of the protocol, so the SDK does not check it. */
function withUsage(progress: AgentProgress, response: PromptResponse): AgentProgress {
  const { usage } = response as { usage?: Record<string, unknown> | null };
  if (!usage) return progress;
  const count = (name: string): number => Number(usage[name]) || 0;
  const input = count("inputTokens") + count("cachedReadTokens") + count("cachedWriteTokens");
  return withTokens(progress, {
    inputTokens: progress.inputTokens || input,
    outputTokens: count("outputTokens"),
  });
}
