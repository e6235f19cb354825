import type { ApiError, ContentBlock, ModelRequest } from "./messages-api.js";
import type { ShellResult } from "./namespace.js";

type Reply = { name: string; input?: object } | { text: string };

/** One thing that the model does, or that happens between two of its turns. */
export type Step =
  | Reply
  | Reply[]
  | { sh: string }
  | { apiError: ApiError }
  | ((conversation: Conversation) => unknown);

export type Script = {
  /** Text in the prompt. Without it, any prompt matches. */
  when?: string | RegExp;
} & ({ steps: Step[] } | { attempts: Step[][] });

export interface StepResult {
  /** The tool's name, or `sh`. */
  name: string;
  text: string;
  isError: boolean;
}

export interface Conversation {
  prompt: string;
  /** 1 for the first conversation that its script played, 2 for the second. */
  attempt: number;
  tools: string[];
  results: StepResult[];
  requests: ModelRequest[];
}

interface Playback {
  script: Script;
  session: string;
  conversation: Conversation;
  remaining: Step[];
  /** Tool names by the id of the call, until its result arrives. */
  calls: Map<string, string>;
}

/** Plays a script to each conversation, and records what the client sends back. */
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

  async reply(request: ModelRequest, session: string): Promise<ContentBlock[] | ApiError> {
    // The client asks for titles and summaries on the side, with no tools.
    if (!request.tools?.length) return [{ type: "text", text: "ok" }];
    const playback = this.#playbackOf(promptOf(request), session);
    record(playback, request);
    const reply = await this.#nextTurn(playback);
    const isLast = !Array.isArray(reply) || reply.every((block) => block.type === "text");
    if (isLast && playback.remaining.length === 0 && playback === this.#playbacks[0]) {
      this.onScriptEnd();
    }
    return reply;
  }

  #playbackOf(prompt: string, session: string): Playback {
    const script = this.scripts.find(({ when = "" }) =>
      typeof when === "string" ? prompt.includes(when) : when.test(prompt),
    );
    if (!script) throw new Error(`No script matches the prompt:\n${prompt}`);
    const earlier = this.#playbacks.filter((playback) => playback.script === script);
    const current = earlier.find((playback) => playback.session === session);
    if (current) return current;

    const attempts = "steps" in script ? [script.steps] : script.attempts;
    const playback: Playback = {
      script,
      session,
      conversation: { prompt, attempt: earlier.length + 1, tools: [], results: [], requests: [] },
      remaining: [...(attempts[earlier.length] ?? attempts.at(-1) ?? [])],
      calls: new Map(),
    };
    this.#playbacks.push(playback);
    return playback;
  }

  async #nextTurn(playback: Playback): Promise<ContentBlock[] | ApiError> {
    const { remaining, conversation } = playback;
    for (let step = remaining.shift(); step; step = remaining.shift()) {
      if (typeof step === "function") {
        const computed = await step(conversation);
        if (isReply(computed)) remaining.unshift(computed);
      } else if ("sh" in step) {
        const { output, exitCode } = await this.shell(step.sh);
        conversation.results.push({ name: "sh", text: output, isError: exitCode !== 0 });
      } else if ("apiError" in step) {
        // It stays in place, because the client tries again.
        remaining.unshift(step);
        return step.apiError;
      } else {
        return [step].flat().map((reply) => this.#blockOf(reply, playback));
      }
    }
    return [{ type: "text", text: "done" }];
  }

  #blockOf(reply: Reply, { calls }: Playback): ContentBlock {
    if ("text" in reply) return { type: "text", text: reply.text };
    const id = `toolu_${++this.#callCount}`;
    calls.set(id, reply.name);
    return { type: "tool_use", id, name: reply.name, input: reply.input ?? {} };
  }
}

function isReply(value: unknown): value is Reply {
  return typeof value === "object" && value !== null && ("input" in value || "text" in value);
}

function record({ conversation, calls }: Playback, request: ModelRequest): void {
  conversation.requests.push(request);
  conversation.tools = request.tools?.map((tool) => tool.name) ?? [];
  const blocks = request.messages.flatMap((message) => blocksOf(message.content));
  for (const [id, name] of calls) {
    const result = blocks.find((block) => block.tool_use_id === id);
    if (!result) continue;
    calls.delete(id);
    const text = textsOf(result.content).join("\n");
    conversation.results.push({ name, text, isError: result.is_error === true });
  }
}

/** The first message, without the context (date, git log) that the client puts around it. */
function promptOf(request: ModelRequest): string {
  return textsOf(request.messages[0]?.content)
    .filter((text) => !text.startsWith("<system-reminder>"))
    .join("\n");
}

function blocksOf(content: ContentBlock["content"] = []): ContentBlock[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

function textsOf(content: ContentBlock["content"]): string[] {
  return blocksOf(content).map((block) => block.text ?? JSON.stringify(block));
}
