import { toTaskId } from "@tasks/core";
import * as z from "zod/mini";
import { toSafeLine } from "../text.js";

/** Takes a number too, so as to explain that it is a task's id. */
export const runId = z.optional(
  z.unknown().check(
    z.meta({ type: "string" }),
    z.refine((value) => typeof value === "string" && toTaskId(value) === undefined, {
      error: ({ input }) =>
        toTaskId(input) === undefined
          ? "must be text"
          : `must be the id of a background run, such as b3kf9x2ma. ${toSafeLine(String(input), 20)} looks like a task on the list, which TaskGet reads and TaskUpdate changes`,
    }),
  ) as z.ZodMiniType<string, string>,
);

export const milliseconds = z.optional(z.number().check(z.gte(0)));

/** Adds what to do next to the runtime's refusal of an unknown id. */
export function explainNotFound(error: Error & { code?: string }): never {
  if (error.code === "not_found") error.message += " TaskOutput with no task_id lists the runs.";
  throw error;
}
