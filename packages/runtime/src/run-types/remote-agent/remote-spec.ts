import type { BaseSpec, BaseState } from "../../base/state.js";

/** A task on an A2A server. Needs `@a2a-js/sdk`. */
export interface RemoteSpec extends BaseSpec {
  type: "remote_agent";
  /** Where the server's agent card is found. */
  url: string;
  prompt: string;
  /** Sent to that origin alone. Never stored, so a host that takes the run over has none. */
  headers?: Record<string, string>;
  /** How long the server may be unreachable before the run fails. Default: 5 minutes. */
  reconnectMs?: number;
}

export interface RemoteState extends BaseState {
  type: "remote_agent";
  url: string;
  /** Its first 2,000 characters. */
  prompt: string;
  reconnectMs: number;
  remoteTaskId?: string;
  /** The task's state on the server, such as `input_required`, or `unreachable`. */
  remoteState?: string;
  /** How many characters of each artifact are in the output, so that none is written twice. */
  received: Record<string, number>;
  lastMessageId?: string;
}

declare module "../../base/state.js" {
  interface RunTypes {
    remote_agent: { spec: RemoteSpec; state: RemoteState };
  }
}
