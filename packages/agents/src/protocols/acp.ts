import { setImmediate as nextTick } from "node:timers/promises";
import type {
  AgentCapabilities,
  AnyMessage,
  McpServer,
  NewSessionRequest,
  PromptResponse,
} from "@agentclientprotocol/sdk";
import {
  describeError,
  handshakeTimeoutMs,
  importOptionalPeer,
  settlesWithin,
  toArgv,
} from "@tasks/process/child";
import type { AcpAgent, AgentFailure, McpServerSpec } from "../agent.js";
import type { AgentExecution } from "../agent-run.js";
import { type AgentOutcome, type AgentRun, recordSession } from "../agent-run.js";
import { classifyFailure } from "../failure.js";
import { inheritGeminiTrust } from "../presets/gemini-trust.js";
import { type AcpPermissions, AcpSession } from "./acp-session.js";

/** How long an agent has to exit by itself before it is signalled. */
const exitGraceMs = 500;
const authRequiredCode = -32000;

export async function startAcp(
  { command, args, ...permissions }: Pick<AcpAgent, "command" | "args"> & AcpPermissions,
  run: AgentRun,
): Promise<AgentExecution> {
  const { spec, cwd } = run;
  const acp = await importOptionalPeer(
    "@agentclientprotocol/sdk",
    import("@agentclientprotocol/sdk"),
  );
  const { Readable } = process.getBuiltinModule("node:stream");
  const child = await run.startProcess(toArgv(command, args), inheritGeminiTrust(run));
  // Set only once the session is open, so that the history which a load replays is not recorded.
  let session: AcpSession | undefined;
  const connection = acp
    .client({ name: "tasks" })
    .onNotification("session/update", ({ params }) => session?.record(params.update))
    .onRequest(
      "session/request_permission",
      ({ params }) => session?.decide(params) ?? { outcome: { outcome: "cancelled" } },
    )
    .connect({
      readable: Readable.toWeb(Readable.from(child.messages)) as ReadableStream<AnyMessage>,
      writable: new WritableStream({ write: child.send }),
    });
  const { agent } = connection;

  async function openSession(capabilities: AgentCapabilities = {}): Promise<string> {
    const mcpServers = Object.entries(spec.mcpServers ?? {}).map(toAcpServer);
    const params: NewSessionRequest = { cwd, mcpServers };
    const sessionId = spec.resume;
    if (!sessionId) return (await agent.request("session/new", params)).sessionId;
    if (capabilities.sessionCapabilities?.resume) {
      await agent.request("session/resume", { ...params, sessionId });
    } else if (capabilities.loadSession) {
      await agent.request("session/load", { ...params, sessionId });
    } else throw new Error("It cannot resume a session");
    return sessionId;
  }

  async function converse(): Promise<AgentOutcome> {
    const handshake = agent.request("initialize", {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientCapabilities: {},
    });
    if (!(await settlesWithin(handshake, handshakeTimeoutMs)))
      throw new Error("It does not answer in ACP");
    const { protocolVersion, agentCapabilities, agentInfo } = await handshake;
    if (protocolVersion !== acp.PROTOCOL_VERSION) {
      throw new Error(
        `It speaks ACP version ${protocolVersion}, and only version ${acp.PROTOCOL_VERSION} is supported`,
      );
    }
    const sessionId = await openSession(agentCapabilities);
    recordSession(run, sessionId);
    // The SDK can hand over a response before the updates that came just ahead of it.
    await nextTick();
    await spec.gate?.();
    const opened = new AcpSession(run, permissions, agentInfo?.name ?? "");
    session = opened;

    const sendPrompt = async (text: string): Promise<AgentOutcome> => {
      run.markActive();
      const prompt = [{ type: "text" as const, text: escapeCommand(text) }];
      const response: PromptResponse = await agent.request("session/prompt", { sessionId, prompt });
      await nextTick();
      return opened.endTurn(response);
    };
    const outcome = await sendPrompt(spec.prompt);
    if (outcome.error || run.signal.aborted) return outcome;
    const followUp = await spec.followUp?.(outcome.result ?? "");
    if (!followUp || run.signal.aborted) return outcome;
    run.update({ followedUp: true });
    opened.endLine();
    return sendPrompt(followUp);
  }

  async function toFailedOutcome(error: unknown): Promise<AgentOutcome> {
    await settlesWithin(child.exited, exitGraceMs);
    const response = error instanceof acp.RequestError ? error : undefined;
    const cause = `${describeError(error)}${response?.data ? ` ${JSON.stringify(response.data)}` : ""}`;
    return {
      error: `The agent failed: ${cause}. ${child.describeExit()}`.trim(),
      failure: response && classifyResponse(response.code, cause),
    };
  }

  const ended = converse()
    .catch(toFailedOutcome)
    .finally(async () => {
      child.stdin.end();
      await settlesWithin(child.exited, exitGraceMs);
      connection.close();
    });
  return {
    ended,
    async cancel() {
      const { sessionId } = run.state;
      if (!sessionId) return;
      // This fails only if the agent has already gone.
      agent.notify("session/cancel", { sessionId }).catch(() => {});
      await settlesWithin(ended, exitGraceMs);
    },
  };
}

function classifyResponse(code: number, message: string): AgentFailure | undefined {
  if (code === authRequiredCode) return { kind: "auth" };
  // Gemini CLI uses the HTTP status as the error's code.
  return classifyFailure(message, code > 0 ? code : undefined);
}

function toAcpServer([name, server]: [string, McpServerSpec]): McpServer {
  const env = Object.entries(server.env ?? {}).map(([name, value]) => ({ name, value }));
  return { name, command: server.command, args: server.args ?? [], env };
}

/** An ACP agent runs a prompt that starts with `/` as a command. Gemini CLI does so for `$` too. */
function escapeCommand(prompt: string): string {
  return /^\s*[/$]/.test(prompt) ? `Request: ${prompt}` : prompt;
}
