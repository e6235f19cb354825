import type { ShellResult } from "./namespace.js";
import type { Conversation, Reply, Script, Step } from "./script.js";
import { findCall } from "./tool-calls.js";
import type { ModelRequest } from "./wire-formats/anthropic.js";
import type { ApiError, Block, Turn } from "./wire-formats/wire-format.js";

interface Playback {
  script: Script;
  session: string | undefined;
  conversation: Conversation;
  remaining: Step[];
  /** Tool names by the id of the call, until its result arrives. */
  calls: Map<string, string>;
  /** The prompts in the latest request. */
  history: string[];
  hasReplied: boolean;
  /** The next step is an error that lasts until a new prompt arrives. */
  isWaitingForPrompt: boolean;
  searchedTools: Set<string>;
}

/** What agents put in user messages of their own accord: the date, the folder, and so on. */
const agentContext =
  /^\s*(?:<[a-z_-]+>|# AGENTS\.md|\[Function Response|Continue from where you left off\.$)/;

/** Plays a script to each conversation, and records what the agent sends back. */
export class ScriptedModel {
  readonly #playbacks: Playback[] = [];
  #callCount = 0;

  constructor(
    private readonly scripts: Script[],
    private readonly shell: (command: string) => Promise<ShellResult>,
    private readonly onScriptEnd: () => void,
  ) {}

  get conversations(): Conversation[] {
    return this.#playbacks.map((playback) => playback.conversation);
  }

  async reply(turn: Turn): Promise<Block[] | ApiError> {
    const isAsked = (text: string): boolean =>
      turn.userMessages.flat().some((sent) => sent.includes(text));
    // Agents ask for titles and summaries on the side, most of them with no tools.
    if (turn.tools.length === 0 || isAsked("generate a very short title")) return [{ text: "ok" }];
    // codex-acp has a second model review each request for approval.
    if (isAsked("APPROVAL REQUEST END")) {
      return [{ text: '{"outcome":"allow"}' }];
    }
    const messages = turn.userMessages.map((texts) =>
      texts.filter((text) => !agentContext.test(text)),
    );
    const prompt = messages.find((texts) => texts.length > 0)?.join("\n") ?? "";
    const playback = this.#findPlayback(prompt, turn);
    record(playback, turn, messages.flat());
    const reply = await this.#playNext(playback, turn);
    playback.hasReplied ||= Array.isArray(reply);
    const isLast = !Array.isArray(reply) || reply.every((block) => "text" in block);
    if (isLast && playback.remaining.length === 0 && playback === this.#playbacks[0]) {
      this.onScriptEnd();
    }
    return reply;
  }

  #findPlayback(prompt: string, { session, hasHistory }: Turn): Playback {
    const script = this.scripts.find(({ when = "" }) =>
      typeof when === "string" ? prompt.includes(when) : when.test(prompt),
    );
    if (!script) throw new Error(`No script matches the prompt:\n${prompt}`);
    const earlier = this.#playbacks.filter((playback) => playback.script === script);
    // Gemini CLI sends no session id. A request of its with no history starts a conversation.
    const current = earlier.findLast((playback) =>
      session
        ? playback.session === session
        : prompt.startsWith(playback.conversation.prompt) && (hasHistory || !playback.hasReplied),
    );
    if (current) return current;

    const attempts = "steps" in script ? [script.steps] : script.attempts;
    const attempt = earlier.length + 1;
    const playback: Playback = {
      script,
      session,
      conversation: {
        prompt,
        prompts: [],
        attempt,
        model: "",
        tools: [],
        results: [],
        requests: [],
      },
      remaining: [...(attempts[earlier.length] ?? attempts.at(-1) ?? [])],
      calls: new Map(),
      history: [],
      hasReplied: false,
      isWaitingForPrompt: false,
      searchedTools: new Set(),
    };
    this.#playbacks.push(playback);
    return playback;
  }

  async #playNext(playback: Playback, turn: Turn): Promise<Block[] | ApiError> {
    const { remaining, conversation } = playback;
    for (let step = remaining.shift(); step; step = remaining.shift()) {
      if (typeof step === "function") {
        const computed = await step(conversation);
        if (isStep(computed)) remaining.unshift(computed);
      } else if ("sh" in step) {
        const { output, exitCode } = await this.shell(step.sh);
        conversation.results.push({ name: "sh", text: output, isError: exitCode !== 0 });
      } else if ("apiError" in step) {
        // It stays in place, because the agent tries again.
        remaining.unshift(step);
        playback.isWaitingForPrompt = step.untilNextPrompt === true;
        return step.apiError;
      } else if ("mcp" in step && needsSearch(step, playback, turn)) {
        playback.searchedTools.add(step.mcp);
        remaining.unshift({ name: "tool_search", input: { query: `tasks ${step.mcp}` } }, step);
      } else {
        return [step].flat().map((reply) => this.#toBlock(reply, playback, turn));
      }
    }
    return [{ text: "done" }];
  }

  #toBlock(reply: Reply, { calls }: Playback, { tools }: Turn): Block {
    if ("text" in reply) return { text: reply.text };
    const call = findCall(reply, tools);
    if (!call) return { text: `No tool is offered for ${JSON.stringify(reply)}` };
    const id = `toolu_${++this.#callCount}`;
    calls.set(id, call.tool.name);
    return { id, ...call };
  }
}

/** Codex offers an MCP tool only after the model has searched for it. */
function needsSearch(step: { mcp: string }, { searchedTools }: Playback, { tools }: Turn): boolean {
  const canSearch = tools.some(({ type }) => type === "tool_search");
  return canSearch && !findCall(step, tools) && !searchedTools.has(step.mcp);
}

function isStep(value: unknown): value is Step {
  const keys = ["input", "text", "write", "run", "mcp", "apiError"];
  return typeof value === "object" && value !== null && keys.some((key) => key in value);
}

function record(playback: Playback, turn: Turn, history: string[]): void {
  const { conversation, calls } = playback;
  conversation.requests.push(turn.body as ModelRequest);
  conversation.model = turn.model;
  conversation.tools = turn.tools.map((tool) => tool.name);

  const newPrompts = history.filter((text, index) => text !== playback.history[index]);
  playback.history = history;
  conversation.prompts.push(...newPrompts);
  if (newPrompts.length > 0 && playback.isWaitingForPrompt) {
    playback.isWaitingForPrompt = false;
    playback.remaining.shift();
  }

  for (const [id, name] of calls) {
    const result = turn.results.find((candidate) => candidate.id === id);
    if (!result) continue;
    calls.delete(id);
    conversation.results.push({ name, text: result.text, isError: result.isError });
  }
}
