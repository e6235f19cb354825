import { type Metadata, type TaskRef, toTaskId } from "@tasks/core";
import * as z from "zod/mini";
import { toSafeLine } from "../text.js";

// These schemas check only types. The list validates the values.

export const text = z.optional(z.string());
export const texts = z.optional(z.array(z.string()));
export const flag = z.optional(z.boolean());
export const count = z.optional(z.int().check(z.gte(0)));
export const priority = z.optional(z.int().check(z.gte(0), z.lte(4)));

// Not z.record, which drops a key named __proto__.
export const metadata = z.optional(advertiseAs<Metadata>("object"));

/** A task's id, or its key in a plan. Advertised as a string; a number is accepted too. */
export const reference = advertiseAs<TaskRef>("string");

export const taskId = reference.check(
  z.meta({ type: "string" }),
  z.refine((value) => toTaskId(value) !== undefined, {
    error: ({ input }) => describeInvalidId(input),
  }),
);
export const taskIds = z.optional(z.array(taskId));

export function describeField<Schema extends z.ZodMiniType>(
  schema: Schema,
  description: string,
): Schema {
  return schema.check(z.describe(description));
}

function advertiseAs<Value>(type: string): z.ZodMiniType<Value, Value> {
  return z.unknown().check(z.meta({ type })) as z.ZodMiniType<Value, Value>;
}

function describeInvalidId(input: unknown): string {
  if (input === undefined) return "is required";
  const shown = toSafeLine(JSON.stringify(input), 60);
  if (typeof input === "string" && /^[bartwmd][0-9a-z]{8}$/.test(input)) {
    return `must be a task id such as 3. ${shown} looks like the id of a background run, which TaskOutput reads and TaskStop stops`;
  }
  return `must be a task id such as 3, not ${shown}. TaskList shows the ids`;
}
