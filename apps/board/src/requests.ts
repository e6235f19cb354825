// The bodies of the page's requests. A task's own fields are validated by the list.
import type { Expectation, TaskChanges } from "@tasks/core";
import * as z from "zod/mini";

/** The task as the person saw it. The list refuses the action if it is different now. */
const expect = z.custom<Expectation>((value) => value !== undefined);

const lineComment = z.object({
  path: z.string(),
  line: z.number(),
  /** The line as the diff has it, with its `+`, `-` or space. A removed line has its old number. */
  code: z.string(),
  text: z.string(),
});
export type LineComment = z.infer<typeof lineComment>;

export const updateRequest = z.object({ expect, changes: z.custom<TaskChanges>() });
export const releaseRequest = z.object({ expect });
export const noteRequest = z.object({ text: z.string() });
export const answerRequest = z.object({ expect, text: z.string() });
export const approveRequest = z.object({ head: z.string() });
export const rejectRequest = z.object({
  head: z.string(),
  reason: z.string(),
  comments: z.array(lineComment),
});
