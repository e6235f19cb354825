import type { ModelRequest } from "./wire-formats/anthropic.js";
import type { ApiError } from "./wire-formats/wire-format.js";

/** One thing in a model's message. */
export type Reply =
  | { text: string }
  /** A call to a tool by the agent's own name for it. */
  | { name: string; input?: object }
  /** These three call whichever tool the agent has for the job. */
  | { write: string; content: string }
  | { run: string }
  | { mcp: string; input?: object };

/** One thing that the model does, or that happens between two of its turns. */
export type Step =
  | Reply
  | Reply[]
  | { sh: string }
  | { apiError: ApiError; untilNextPrompt?: boolean }
  | ((conversation: Conversation) => unknown);

export type Script = {
  /** Text in the first prompt. Without it, any prompt matches. */
  when?: string | RegExp;
} & ({ steps: Step[] } | { attempts: Step[][] });

export interface StepResult {
  /** The tool's name, or `sh`. */
  name: string;
  text: string;
  isError: boolean;
}

export interface Usage {
  /** Includes cached tokens. */
  inputTokens: number;
  outputTokens: number;
}

/** One session of an agent, through all its resumes. */
export interface Conversation {
  prompt: string;
  /** The first prompt and each later one, such as a follow-up or the prompt of a resume. */
  prompts: string[];
  /** 1 for the first conversation that its script played, 2 for the second. */
  attempt: number;
  model: string;
  tools: string[];
  results: StepResult[];
  /** The bodies as they were sent. The type holds for Claude Code and OpenCode. */
  requests: ModelRequest[];
}
