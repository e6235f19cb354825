import * as z from "zod/mini";
import { toDotPath } from "zod/v4/core";
import { TaskError } from "../errors.js";
import { clip } from "../text.js";
import { type TaskId, type TaskRef, toTaskId } from "./ids.js";
import { limits } from "./limits.js";

const overLimit = { params: { limit: true }, abort: true };

function maxCharacters(max: number): z.core.$ZodCheck<string> {
  // A character is one or two UTF-16 units, so only a string in between needs counting.
  const fits = (value: string): boolean =>
    value.length <= max || (value.length <= 2 * max && [...value].length <= max);
  // The message is built lazily, because formatting a number loads the locale data.
  const error = (): string => `is longer than the limit of ${max.toLocaleString("en")} characters`;
  return z.refine(fits, { error, ...overLimit });
}

export const text = z.string("must be text");
export const flag = z.boolean("must be true or false");
export const count = z.int("must be a whole number").check(z.gte(0, "must not be negative"));
export const milliseconds = z
  .number("must be a number of milliseconds")
  .check(z.gte(0, "must not be negative"), z.lte(1e14, "is too long"));
export const nonBlankText = text.check(z.regex(/\S/, "must not be blank"));
export const reasonOrEmpty = text.check(z.regex(/^$|\S/, "must give a reason, or be empty"));
export const subject = nonBlankText.check(maxCharacters(limits.subjectCharacters));
export const nameOrEmpty = text.check(
  z.trim(),
  maxCharacters(limits.nameCharacters),
  z.regex(/^[^\p{Cc}\u2028\u2029]*$/u, "must be one line with no control characters"),
);
export const name = nameOrEmpty.check(z.minLength(1, "must not be blank"));
export const priority: z.ZodMiniType<number, number> = z.literal(
  [0, 1, 2, 3, 4],
  "must be a whole number from 0 (highest) to 4",
);
export const time = text.check(z.refine((value) => Date.parse(value) >= 0, "must be a time"));
export const reference = z.union([z.string(), z.number()], "must be a task id, such as 3");

export const taskId = z.pipe(
  z.custom<TaskRef>((value) => toTaskId(value) !== undefined, {
    error: ({ input }) => `must be a task id such as 3, not ${shown(input)}`,
  }),
  z.transform((value) => toTaskId(value) as TaskId),
);

export function oneOf<const Values extends readonly string[]>(
  values: Values,
): z.ZodMiniEnum<z.core.util.ToEnum<Values[number]>> {
  return z.enum(values, `must be one of ${values.join(", ")}`);
}

export function listOf<Item extends z.ZodMiniType>(item: Item): z.ZodMiniArray<Item> {
  return z.array(item, "must be a list");
}

// Not z.record, which drops a key named __proto__ and accepts values that JSON cannot hold.
export const metadata = z
  .custom<Record<string, unknown>>(isPlainObject, "must be a JSON object")
  .check(
    z.refine((value) => isWithinDepth(value, limits.metadataDepth), {
      error: `is nested deeper than the limit of ${limits.metadataDepth}`,
      ...overLimit,
    }),
    z.refine(isJson, "must hold only JSON values"),
    z.refine((value) => !Object.hasOwn(value, "_tasks"), "may not use the reserved key _tasks"),
  );

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === "[object Object]";
}

export function isWithinDepth(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return true;
  return depth > 0 && Object.values(value).every((item) => isWithinDepth(item, depth - 1));
}

export function isJson(value: unknown): boolean {
  if (Array.isArray(value)) return value.every(isJson);
  if (isPlainObject(value)) {
    return Object.values(value).every((item) => item === undefined || isJson(item));
  }
  return value === null || ["string", "boolean"].includes(typeof value) || Number.isFinite(value);
}

function shown(value: unknown): string {
  return typeof value === "string" ? JSON.stringify(clip(value, 40)) : `a ${typeof value}`;
}

/** Returns the checked value, or throws an error that names the field and the cause. */
export function parse<Schema extends z.ZodMiniType>(
  schema: Schema,
  value: unknown,
  what: string,
): z.output<Schema> {
  const outcome = z.safeParse(schema, value);
  if (outcome.success) return outcome.data;
  const issue = outcome.error.issues[0] as z.core.$ZodIssue;
  const isLimit = issue.code === "custom" && issue.params?.limit;
  const cause =
    issue.code === "unrecognized_keys"
      ? `has no field named ${issue.keys.slice(0, 5).map(shown).join(", ")}`
      : issue.message;
  const path = typeof issue.path[0] === "string" ? issue.path : [what, ...issue.path];
  const [collection, index, ...inItem] = path;
  const reason = `${toDotPath(inItem)} ${cause}`.trimStart();
  throw new TaskError(
    isLimit ? "limit_exceeded" : "invalid_input",
    `${path.length === 1 ? String(collection) : toDotPath(path)} ${cause}.`,
    { details: typeof index === "number" ? { collection: String(collection), index, reason } : {} },
  );
}
