import type { Artifact, Part, StreamResponse, TaskStatus } from "@a2a-js/sdk";
import type { Fields, RunContext } from "../../base/run-type.js";
import type { RemoteState } from "./remote-spec.js";

/** Indexed by the number that the protocol gives each state. */
const stateNames = [
  "unknown",
  "submitted",
  "working",
  "completed",
  "failed",
  "canceled",
  "input_required",
  "rejected",
  "auth_required",
];

/** Turns what an A2A server says into a run's output and record. */
export class A2aUpdates {
  /** Set once the task has ended. */
  outcome: Fields<RemoteState> | undefined;
  readonly #run: RunContext<RemoteState>;

  constructor(run: RunContext<RemoteState>) {
    this.#run = run;
  }

  add({ payload }: StreamResponse): void {
    switch (payload?.$case) {
      case "message": {
        const result = toText(payload.value.parts);
        this.#run.write(`${result}\n`);
        // In place of a task, a message is the whole answer.
        if (!this.#run.state.remoteTaskId) this.outcome = { result };
        return;
      }
      case "task":
        this.#run.update({ remoteTaskId: payload.value.id }, "now");
        for (const artifact of payload.value.artifacts ?? []) this.#addArtifact(artifact, "whole");
        this.#addStatus(payload.value.status);
        return;
      case "artifactUpdate": {
        const { artifact, append } = payload.value;
        if (artifact) this.#addArtifact(artifact, append ? "more" : "new");
        return;
      }
      case "statusUpdate":
        this.#run.update({ remoteTaskId: payload.value.taskId });
        this.#addStatus(payload.value.status);
    }
  }

  #addArtifact({ artifactId, parts }: Artifact, kind: "whole" | "more" | "new"): void {
    const { received, result = "" } = this.#run.state;
    const before =
      kind !== "new" && Object.hasOwn(received, artifactId) ? (received[artifactId] ?? 0) : 0;
    const added = toText(parts).slice(kind === "whole" ? before : 0);
    if (added === "") return;
    const text = before === 0 && result !== "" ? `\n${added}` : added;
    this.#run.write(text);
    const length = before + added.length;
    this.#run.update(
      { received: { ...received, [artifactId]: length }, result: result + text },
      "now",
    );
  }

  #addStatus(status: TaskStatus | undefined): void {
    const run = this.#run;
    const remoteState = stateNames[status?.state ?? 0] ?? "unknown";
    const { messageId, parts = [] } = status?.message ?? {};
    const text = toText(parts);
    if (text && messageId !== run.state.lastMessageId) run.emitEvent(`[${remoteState}] ${text}`);
    run.update({ remoteState, lastMessageId: messageId ?? run.state.lastMessageId }, "now");

    if (remoteState === "completed") this.outcome = { result: run.state.result ?? text };
    if (remoteState === "canceled") this.outcome = { endReason: "stopped" };
    if (remoteState === "failed" || remoteState === "rejected") {
      this.outcome = { error: `The server says ${remoteState}${text && `: ${text}`}` };
    }
  }
}

function toText(parts: Part[]): string {
  return parts
    .map(({ content, filename, mediaType }) => {
      if (content?.$case === "text") return content.value;
      if (content?.$case === "url") return `${content.value}\n`;
      if (content?.$case === "data") return `${JSON.stringify(content.value)}\n`;
      return `[file ${filename || mediaType}]\n`;
    })
    .join("");
}
