import type { JsonProcess } from "@tasks/process/child";
import type { AgentMessage } from "../agent-message.js";
import type { AgentRun } from "../agent-run.js";
import type { Conversation } from "./conversation.js";
import { StreamJsonConversation } from "./stream-json.js";

/** The parts of a `control_request` that are read. The Agent SDK's types have all of it. */
interface ControlRequest {
  subtype: string;
  decision_reason_type?: string;
  matched_ask_rule?: object;
  /** False for a safety check that only a person may approve, such as a dangerous `rm`. */
  classifier_approvable?: boolean;
  requires_user_interaction?: boolean;
}

type ClaudeMessage = AgentMessage & { request_id?: string; request?: ControlRequest };

/** The reasons to ask that are Claude Code's own defaults, and no rule or hook of the user's. */
const defaultReasons = [undefined, "mode", "workingDir", "safetyCheck"];

/** One turn of `claude -p --input-format stream-json`. */
export class ClaudeConversation
  extends StreamJsonConversation
  implements Conversation<ClaudeMessage>
{
  readonly #prompt: string;
  readonly #answersRequests: boolean;
  #agent: JsonProcess | undefined;

  /** With `answersRequests`, it must be started with `--permission-prompt-tool stdio`. */
  constructor(run: AgentRun, answersRequests: boolean) {
    super(run);
    this.#prompt = run.spec.prompt;
    this.#answersRequests = answersRequests;
  }

  begin(agent: JsonProcess): void {
    this.#agent = agent;
    agent.send({
      type: "user",
      message: { role: "user", content: this.#prompt },
      parent_tool_use_id: null,
      // Otherwise `@path` would send that file to the model, and `/name` would run a command.
      client_composed: true,
    });
    if (!this.#answersRequests) agent.stdin.end();
  }

  override onMessage(message: ClaudeMessage): void {
    const { type, request_id, request } = message;
    if (type === "control_request" && request) {
      this.#agent?.send({ type: "control_response", response: { request_id, ...answer(request) } });
    }
    if (type === "result") this.#agent?.stdin.end();
    super.onMessage(message);
  }
}

function answer(request: ControlRequest): object {
  if (request.subtype !== "can_use_tool") return { subtype: "error", error: "Not supported" };
  const isApproved =
    defaultReasons.includes(request.decision_reason_type) &&
    !request.matched_ask_rule &&
    !request.requires_user_interaction &&
    request.classifier_approvable !== false;
  // It may hide an ask rule for one part behind a safety check for another.
  const isCompound = request.decision_reason_type === "subcommandResults";
  const message = isCompound
    ? "Run the parts of this command one at a time."
    : "This needs a person's approval, and nobody is here.";
  const response = isApproved ? { behavior: "allow" } : { behavior: "deny", message };
  return { subtype: "success", response };
}
