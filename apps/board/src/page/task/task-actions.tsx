import type { Task } from "@tasks/core";
import type { JSX } from "preact";
import type { TaskDetail } from "../../protocol.js";
import { ErrorMessage, useAction } from "../components/action.js";
import { focusPanel } from "../components/focus.js";
import { Ago } from "../components/time.js";
import { linkToTask } from "../state/route.js";
import { AnswerForm } from "./answer-form.js";
import { type GuardedPost, useGuardedPost } from "./seen-state.js";

interface ActionButtonProps {
  name: string;
  hint: string;
  /** Resolves with the confirmation to show. */
  act: () => Promise<string>;
}

function ActionButton({ name, hint, act }: ActionButtonProps): JSX.Element {
  const action = useAction();
  return (
    <>
      <p class="action">
        <button
          type="button"
          aria-disabled={action.isBusy}
          onClick={() => action.run(() => act().finally(focusPanel))}
        >
          {name}
        </button>
        {hint}
      </p>
      <ErrorMessage message={action.error} />
    </>
  );
}

interface GuardedProps {
  task: Task;
  post: GuardedPost;
}

function ReleaseButton({ task: { id }, post }: GuardedProps): JSX.Element {
  async function release(): Promise<string> {
    await post(`tasks/${id}/release`);
    return `Released #${id}`;
  }
  return <ActionButton name="Release" hint="Returns it to pending, with no owner." act={release} />;
}

function RetryButton({ task: { id }, post }: GuardedProps): JSX.Element {
  async function retry(): Promise<string> {
    await post(`tasks/${id}/update`, { changes: { hold: "" } });
    return `Lifted the hold on #${id}`;
  }
  return <ActionButton name="Retry" hint="Lifts the hold, so it can be taken again." act={retry} />;
}

function Hold({ task, post }: GuardedProps): JSX.Element | null {
  const { id, hold, holdKind } = task;
  if (!hold) return null;
  if (holdKind === "question") return <AnswerForm id={id} question={hold} />;
  return (
    <>
      <p class={`prose callout is-${holdKind ?? "hold"}`}>{hold}</p>
      {holdKind === "review" ? (
        <p class="action">
          <a class="button primary" href={linkToTask(id, "changes")}>
            Review changes
          </a>
        </p>
      ) : (
        <RetryButton task={task} post={post} />
      )}
    </>
  );
}

/** What the task needs from a person, and the buttons that deal with it. */
export function TaskActions({ task, abandonment }: TaskDetail): JSX.Element | null {
  const { status, owner = "", startedAt = "", hold, attention } = task;
  const canRelease = owner !== "" || status === "in_progress";
  const release = useGuardedPost(canRelease ? { status, owner, startedAt } : undefined);
  const retry = useGuardedPost(
    attention === "failed" || attention === "hold" ? { hold } : undefined,
  );
  if (status === "completed" || task.archived) return null;
  return (
    <>
      {abandonment && (
        <p class="callout is-abandoned">
          {abandonment.cause === "lease_expired"
            ? `The lease of ${task.owner} expired`
            : `The process of ${task.owner} has ended. It last changed this task`}{" "}
          {abandonment.at && <Ago at={abandonment.at} />}. Anyone can take the task.
        </p>
      )}
      <Hold task={task} post={retry} />
      {canRelease && <ReleaseButton task={task} post={release} />}
    </>
  );
}
