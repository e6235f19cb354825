import type { Fields, RunContext } from "../run-type.js";
import { oneLine } from "../text.js";
import type { AgentState } from "./agent-spec.js";
import { type Activity, noteDenial, withActivity, withTokens } from "./progress.js";

interface Usage {
  input_tokens?: number | null;
  cache_creation_input_tokens?: number | null;
  cache_read_input_tokens?: number | null;
  output_tokens?: number | null;
}

interface Block {
  type: string;
  text?: string;
  id?: string;
  name?: string;
  input?: unknown;
}

interface ModelMessage {
  id?: string;
  content?: string | Block[];
  usage?: Usage;
}

/** The parts of a stream-json event that are read. Other types and fields are ignored. */
export interface AgentMessage {
  type: string;
  subtype?: string;
  session_id?: string;
  /** Set on a subagent's messages. */
  parent_tool_use_id?: string | null;
  message?: ModelMessage;
  event?: { type: string; message?: ModelMessage; usage?: Usage };
  result?: string;
  is_error?: boolean;
  errors?: string[];
  /** On a `permission_denied` message, which comes as soon as a tool is refused. */
  tool_name?: string;
  permission_denials?: { tool_name: string }[];
  usage?: Usage;
  summary?: string;
}

const searchTools = new Set(["Grep", "Glob", "WebSearch", "ToolSearch"]);
const readTools = new Set(["Read", "WebFetch", "NotebookRead"]);
const tellingInputs = ["description", "command", "pattern", "file_path", "query", "url", "subject"];

/** Turns stream-json messages into a run's output, progress and result. */
export class Transcript {
  readonly #run: RunContext<AgentState>;
  /** A message comes once for each of its blocks, and again when its real count is known. */
  readonly #outputTokens = new Map<string, number>();
  readonly #toolUses = new Set<string>();
  /** The message that each agent or subagent is in the middle of. */
  readonly #streaming = new Map<AgentMessage["parent_tool_use_id"], string | undefined>();
  #verdict: AgentMessage | undefined;

  constructor(run: RunContext<AgentState>) {
    this.#run = run;
  }

  add(message: AgentMessage): void {
    const { type, event, parent_tool_use_id: parent, session_id: sessionId } = message;
    if (sessionId && !this.#run.state.sessionId) this.#run.update({ sessionId });
    if (type === "assistant" && message.message) this.#addAssistant(message.message, !parent);
    if (type === "result") this.#verdict = message;
    if (message.subtype === "permission_denied" && message.tool_name) {
      noteDenial(this.#run, message.tool_name);
    }
    for (const denial of message.permission_denials ?? []) noteDenial(this.#run, denial.tool_name);
    if (event?.type === "message_start") this.#streaming.set(parent, event.message?.id);
    if (event?.type === "message_delta")
      this.#countOutput(this.#streaming.get(parent), event.usage);
    if (typeof message.summary === "string") {
      const summary = oneLine(message.summary, 200);
      this.#run.update({ progress: { ...this.#run.state.progress, summary } });
    }
  }

  /** What the last `result` message said, if one came. */
  outcome(): Fields<AgentState> | undefined {
    if (!this.#verdict) return undefined;
    const { result, is_error, subtype = "success", errors = [], usage } = this.#verdict;
    const before = this.#run.state.progress;
    const outputTokens = Math.max(before.outputTokens, usage?.output_tokens ?? 0);
    const progress = withTokens(before, { outputTokens });
    if (is_error || subtype !== "success") {
      return { progress, error: result || errors.join("; ") || `The agent ended with ${subtype}` };
    }
    return { progress, result: result ?? this.#run.state.result };
  }

  #addAssistant({ id, content = [], usage }: ModelMessage, isMainAgent: boolean): void {
    const run = this.#run;
    if (usage && isMainAgent) {
      const inputTokens =
        (usage.input_tokens ?? 0) +
        (usage.cache_creation_input_tokens ?? 0) +
        (usage.cache_read_input_tokens ?? 0);
      // The client's own messages, such as an error, count no input.
      if (inputTokens > 0)
        run.update({ progress: withTokens(run.state.progress, { inputTokens }) });
    }
    this.#countOutput(id, usage);
    const blocks: Block[] =
      typeof content === "string" ? [{ type: "text", text: content }] : content;
    for (const block of blocks) {
      if (block.type === "text" && block.text && isMainAgent) {
        run.write(`${block.text}\n`);
        run.update({ result: block.text });
      }
      if (block.type === "tool_use" && !(block.id && this.#toolUses.has(block.id))) {
        if (block.id) this.#toolUses.add(block.id);
        const activity = activityOf(block);
        run.write(`> ${activity.description}\n`);
        run.update({ progress: withActivity(run.state.progress, activity) });
      }
    }
  }

  #countOutput(id: string | undefined, usage: Usage | undefined): void {
    const counted = (id && this.#outputTokens.get(id)) || 0;
    const added = (usage?.output_tokens ?? 0) - counted;
    if (added <= 0) return;
    if (id) this.#outputTokens.set(id, counted + added);
    const { progress } = this.#run.state;
    const outputTokens = progress.outputTokens + added;
    this.#run.update({ progress: withTokens(progress, { outputTokens }) });
  }
}

function activityOf({ name: tool = "tool", input }: Block): Activity {
  const values = tellingInputs.map((key) => (input as Record<string, unknown> | undefined)?.[key]);
  const detail = values.find((value) => typeof value === "string");
  return {
    tool,
    description: oneLine(detail ? `${tool}: ${detail}` : tool, 200),
    isSearch: searchTools.has(tool),
    isRead: readTools.has(tool),
  };
}
