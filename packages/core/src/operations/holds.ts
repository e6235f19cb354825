import { TaskError } from "../errors.js";
import type { TaskId } from "../model/ids.js";
import type { Expectation, Review } from "../model/inputs.js";
import type { Task } from "../model/task.js";
import { alreadyCompletedError, assertAsExpected } from "../rules/claims.js";
import { assertHeldFor } from "../rules/holds.js";
import type { Session } from "./session.js";
import { commitUpdate, draftUpdate } from "./update.js";

/** Puts a task on hold with a question. A second question is added to the first. */
export async function askQuestion(session: Session, id: TaskId, question: string): Promise<Task> {
  const { task } = await commitUpdate(session, async (draft) => {
    await draft.load([id]);
    const before = draft.requireWorking(id);
    if (before.status === "completed") throw alreadyCompletedError(before);
    const isOpenAlready = before.holdKind === "question";
    if (before.hold && !isOpenAlready) {
      const message = `Task #${id} is already on hold for another reason. Add a note instead.`;
      throw new TaskError("blocked", message, { details: { taskId: id } });
    }
    return draftUpdate(
      draft,
      id,
      { note: `Question: ${question}`, noteKind: "question" },
      (edited) => {
        edited.hold = isOpenAlready ? `${before.hold}\n\n${question}` : question;
        edited.holdKind = "question";
        edited.askedBy = draft.caller.agent;
      },
    );
  });
  return task;
}

/** Ends a question's hold. The answer becomes a note, and a message to whoever asked. */
export async function answerQuestion(
  session: Session,
  id: TaskId,
  text: string,
  expect?: Expectation,
): Promise<Task> {
  const { task } = await commitUpdate(session, async (draft) => {
    await draft.load([id]);
    const before = draft.requireWorking(id);
    assertHeldFor(before, "question");
    assertAsExpected(before, expect);
    const drafted = await draftUpdate(draft, id, {
      hold: "",
      note: `Answer: ${text}`,
      noteKind: "answer",
    });
    // The asker gets the answer, and needs no second message about the note that holds it.
    const others = draft.messages.splice(0).filter(({ to }) => to !== before.askedBy);
    draft.messages.push(...others);
    draft.notifyOwner("answered", { ...before, owner: before.askedBy }, text);
    return drafted;
  });
  return task;
}

/** Records verdicts on work that waits for a review, all or none. A worker then acts on them. */
export function reviewTasks(session: Session, reviews: Review[]): Promise<Task[]> {
  return session.change(reviews.length > 1 ? "list" : "task", async (draft) => {
    const tasks: Task[] = [];
    for (const { id, approved, head, reason } of reviews) {
      await draft.load([id]);
      const before = draft.requireWorking(id);
      assertHeldFor(before, "review");
      const { job } = before;
      if (!job || (head !== undefined && head !== job.head)) {
        const message = `The work on task #${id} has changed since you saw it. Look at it again.`;
        throw new TaskError("conflict", message, { details: { taskId: id } });
      }
      const verdict = { approved, head: job.head, by: draft.caller.agent, reason };
      const note = approved ? "Approved." : `Rejected: ${reason}`;
      const { update } = await draftUpdate(
        draft,
        id,
        { hold: "", note, noteKind: "verdict" },
        (edited) => {
          edited.verdict = verdict;
        },
      );
      tasks.push(update.task);
    }
    return tasks;
  });
}
