import { isDeepStrictEqual } from "node:util";
import type { Task, TaskChanges, TaskId, TaskList } from "@tasks/core";
import type { Pull } from "@tasks/github";
import * as z from "zod/mini";
import type { PullState } from "../summary.js";

const recordSchema = z.partial(
  z.object({
    /** The issue that the plan was made from. */
    issue: z.object({
      number: z.number(),
      label: z.string(),
      labelledAt: z.string(),
      /** The label was removed, and no person with write access has added it since. */
      isUnlabelled: z.optional(z.boolean()),
    }),
    /** The id of the issue's last comment that became a note or an answer. */
    lastComment: z.string(),
    pull: z.object({
      number: z.number(),
      url: z.string(),
      base: z.string(),
      state: z.enum(["open", "merged", "closed"]),
    }),
    /** The title that was last written, so that one by a person is told from it. */
    title: z.string(),
    /** The pull request is a draft only because the plan was unfinished. */
    isEarlyDraft: z.boolean(),
    /** The import ids of the subtasks that were made, so that one that a person deletes stays deleted. */
    handled: z.array(z.string()),
    /** How often subtasks were added since a person last agreed to go on. */
    rounds: z.number(),
    /** The import id of the subtask that asked whether to go on. */
    askedIn: z.string(),
    /** Why the work was stopped, once that has been done and said. */
    stopped: z.string(),
  }),
);

/** What a plan has to do with GitHub. It is in the plan's metadata, which a confined task cannot change. */
export type GitHubRecord = z.infer<typeof recordSchema>;

export function readRecord({ metadata }: Task): GitHubRecord {
  return z.safeParse(recordSchema, metadata?.github).data ?? {};
}

export function getPullState(plan: Task): PullState | undefined {
  const { pull } = readRecord(plan);
  return pull && { url: pull.url, state: pull.state };
}

export function toPullRecord(pull: Pull): NonNullable<GitHubRecord["pull"]> {
  const state = pull.state === "open" ? "open" : pull.merged_at ? "merged" : "closed";
  return { number: pull.number, url: pull.html_url, base: pull.base.ref, state };
}

/** Stores the fields together with any other change to the plan. An undefined field is removed. */
export async function saveRecord(
  list: TaskList,
  id: TaskId,
  fields: GitHubRecord,
  changes?: TaskChanges,
): Promise<void> {
  const plan = await list.get(id);
  if (!plan) return;
  const github: unknown = JSON.parse(JSON.stringify({ ...readRecord(plan), ...fields }));
  if (!changes && isDeepStrictEqual(github, plan.metadata?.github ?? {})) return;
  if (plan.archived) await list.restore(id);
  await list.update(id, { ...changes, metadata: { github } });
}
