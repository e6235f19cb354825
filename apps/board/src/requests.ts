// The bodies of the page's requests. A task's own fields are validated by the list.
import type { TaskChanges } from "@tasks/core";
import * as z from "zod/mini";

/** The fields of a task as the person saw them. An empty string stands for an unset field. */
const seen = z.partial(
  z.strictObject({
    status: z.enum(["pending", "in_progress", "completed"]),
    stage: z.string(),
    owner: z.string(),
    subject: z.string(),
    description: z.string(),
    priority: z.number(),
    parent: z.string(),
    hold: z.string(),
  }),
);
export type SeenFields = z.infer<typeof seen>;

const lineComment = z.object({
  path: z.string(),
  line: z.number(),
  /** The line as the diff has it, with its `+`, `-` or space. A removed line has its old number. */
  code: z.string(),
  text: z.string(),
});
export type LineComment = z.infer<typeof lineComment>;

export const updateRequest = z.object({ seen, changes: z.custom<TaskChanges>() });
export const releaseRequest = z.object({ seen });
export const noteRequest = z.object({ text: z.string() });
export const answerRequest = z.object({ seen, text: z.string() });
export const approveRequest = z.object({ head: z.string() });
export const rejectRequest = z.object({
  head: z.string(),
  reason: z.string(),
  comments: z.array(lineComment),
});
