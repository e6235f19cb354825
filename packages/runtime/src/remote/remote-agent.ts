import { requireAtLeast, requireText } from "../errors.js";
import { longestPrompt } from "../limits.js";
import type { RunType } from "../run-type.js";
import type { BaseSpec, BaseState } from "../state.js";
import { clip } from "../text.js";
import { publicAddress } from "../web-address.js";
import { RemoteTask } from "./remote-task.js";

/** A task on an A2A server. Needs `@a2a-js/sdk`. */
export interface RemoteSpec extends BaseSpec {
  type: "remote_agent";
  /** Where the server's agent card is found. */
  url: string;
  prompt: string;
  /** Sent to that origin alone. Never stored, so a host that takes the run over has none. */
  headers?: Record<string, string>;
  /** How long the server may stay out of reach before the run fails. Default: 5 minutes. */
  reconnectMs?: number;
}

export interface RemoteState extends BaseState {
  type: "remote_agent";
  url: string;
  /** Its first 2,000 characters. */
  prompt: string;
  reconnectMs: number;
  remoteTaskId?: string;
  /** The server's word for how the task stands, such as `input_required`, or `unreachable`. */
  remoteState?: string;
  /** How many characters of each artifact are in the output, so that none is written twice. */
  received: Record<string, number>;
  lastMessageId?: string;
}

export const remoteAgent: RunType<RemoteSpec, RemoteState> = {
  letter: "r",

  describe({ url, prompt, reconnectMs = 5 * 60_000 }) {
    requireAtLeast(reconnectMs, 0, "reconnectMs");
    return {
      description: requireText(prompt, "The prompt"),
      prompt: clip(prompt, longestPrompt),
      url: publicAddress(url),
      reconnectMs,
      received: {},
    };
  },

  start: (spec, run) => new RemoteTask(run, spec.headers).send(spec.prompt),
  goesOn: ({ status }) => status === "running",
  reattach: async (run) => new RemoteTask(run).follow(),
};
