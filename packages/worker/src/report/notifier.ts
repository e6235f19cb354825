import { singleLine, type Task, variablesOf } from "@tasks/core";
import type { WorkEvent } from "../events.js";
import type { CheckedOptions } from "../options.js";
import type { WorkSummary } from "../summary.js";

interface Notification {
  event: "question" | "review" | "failed" | "paused" | "finished";
  message: string;
  task?: Task;
}

const timeoutMs = 10_000;

/** Runs the user's notify command. One that fails or hangs costs only a warning. */
export class Notifier {
  readonly #options: CheckedOptions;
  readonly #notice: (message: string) => void;
  readonly #pending = new Set<Promise<void>>();

  constructor(options: CheckedOptions, notice: (message: string) => void) {
    this.#options = options;
    this.#notice = notice;
  }

  onEvent(event: WorkEvent): void {
    if (event.kind === "paused") {
      const time = new Date(event.until).toLocaleString();
      this.#send({
        event: "paused",
        message: `The agent ${event.agent} is paused until ${time}: ${event.cause}`,
      });
    } else if (event.kind === "question" || event.kind === "review" || event.kind === "failed") {
      const { task } = event;
      const news =
        event.kind === "failed"
          ? `failed: ${event.failure.cause}`
          : event.kind === "question"
            ? `has a question: ${task.hold}`
            : "waits for a review";
      this.#send({ event: event.kind, message: `#${task.id} ${task.subject} ${news}`, task });
    }
  }

  async finish({ completed, failed, waiting, stopped }: WorkSummary): Promise<void> {
    const counts = `${completed.length} completed, ${failed.length} failed, ${waiting.length} waiting for a person.`;
    this.#send({
      event: "finished",
      message: `The worker ended: ${counts} ${stopped?.message ?? ""}`,
    });
    await Promise.all(this.#pending);
  }

  #send(notification: Notification): void {
    const { notify, runtime, cwd, list } = this.#options;
    if (!notify) return;
    const stdin = `${JSON.stringify({ ...notification, message: singleLine(notification.message).trim() })}\n`;
    const description = `notify: ${notification.event}`;
    const sent = runtime
      .run({
        type: "local_bash",
        command: notify,
        stdin,
        // So that `tasks` in the command reaches this list. It keeps its own name.
        env: { ...variablesOf(list.settings), TASKS_AGENT: process.env.TASKS_AGENT },
        cwd,
        timeoutMs,
        description,
        starter: "worker",
        labels: { tasks: notification.task?.id ?? "" },
        keepChildren: true,
      })
      .then(({ error }) => error, String)
      .then((error) => {
        if (error) this.#notice(`The notify command failed: ${error}`);
        this.#pending.delete(sent);
      });
    this.#pending.add(sent);
  }
}
