import { shortHash, type Task } from "@tasks/core";

/** A job of version 1 had no version, and the same optional fields in every phase. */
// biome-ignore lint/suspicious/noExplicitAny: the result is validated against the current schema.
type Version1 = Record<string, any>;

export function migrateVersion1(old: Version1, task: Task): unknown {
  const { repository, machine, branch, remote, base, head = base, turn, verdict } = old;
  const { attempt, profile, usage, hasProblems, isUnpermitted, ignored } = old;
  const record = {
    ...{ attempt, profile, usage, requiresCheck: old.wasChecked, endedAttempts: [] },
    // It must be the same each time that the job is read.
    nonce: shortHash(`${task.id} ${task.createdAt} ${branch}`),
    place: { repository, machine, branch, remote },
    work: base && { base, head, hasProblems, isUnpermitted, ignored },
  };
  if (old.phase === "done") {
    const { commit, unchanged } = old;
    const landing = commit && head !== base && !unchanged ? { id: commit, commit } : undefined;
    return { ...record, phase: "done", hasLanded: !branch || Boolean(commit), landing, unchanged };
  }
  // The note of a verdict had no kind, and must not be taken for one that the agent has yet to hear.
  const hasOnlyApproval =
    verdict?.approved &&
    task.notes
      .slice(old.seen?.notes)
      .every(
        ({ fromWorker, author, text }) =>
          fromWorker || (author === verdict.by && text === "Approved."),
      );
  const markerlessConflicts = Object.entries(old.unmarked ?? {}).map(([name, hash]) => ({
    name: JSON.stringify(name),
    hash,
  }));
  const isRejected = verdict && !verdict.approved;
  const rejection = {
    kind: "review",
    cause: `${verdict?.by} rejected the work: ${verdict?.reason}`,
  };
  return {
    ...record,
    ...{ workspace: old.workspace, earlierResult: old.earlierResult, run: old.run },
    ...{ notBefore: old.notBefore, pausedAgent: old.agent, conflictedWith: old.conflictedWith },
    session: old.agent && { agent: old.agent, id: old.sessionId, usage: old.sessionUsage },
    seen: old.seen && hasOnlyApproval ? { ...old.seen, notes: task.notes.length } : old.seen,
    approval: old.needsApproval && { approvedHead: verdict?.approved ? verdict.head : undefined },
    review: old.needsReviewer && { approvedHead: old.reviewed },
    counters: { ...old.counters, firstPausedAt: old.firstPausedAt },
    // Finished work went back to set-up when the branch was rewritten, which the queue now copes with.
    phase:
      turn?.kind === "done" && /^(?:workspace|prepare)$/.test(old.phase) ? "queued" : old.phase,
    start: old.restart ? "restart" : old.sync ? "merge" : "keep",
    promptData: { feedback: old.feedback, markerlessConflicts },
    turn: migrateTurn(turn),
    result: turn?.result ?? "",
    ...(isRejected && {
      ...{ phase: "workspace", start: "merge", attempt: 1, counters: {} },
      promptData: { feedback: { kind: "failure", failure: rejection } },
    }),
  };
}

function migrateTurn(turn: Version1 | undefined): unknown {
  if (turn?.kind === "paused")
    return { kind: "limited", failure: turn.failure, resetsAt: turn.until };
  if (turn?.kind !== "session_lost") return turn ?? { kind: "interrupted" };
  return { ...turn, failure: { kind: "execute", cause: "The session could not be resumed" } };
}
