import * as z from "zod/mini";
import { toDotPath } from "zod/v4/core";
import { toSafeText, truncate } from "./text.js";

/** `text` is for the model. A refusal changes nothing, and its `code` also ends the text. */
export interface ToolResult {
  text: string;
  isError: boolean;
  code?: string;
}

/** What the host knows of one call. */
export interface ToolCall {
  /** Ends a wait. */
  signal?: AbortSignal;
  isSubagent?: boolean;
}

/** A tool that any agent loop can mount. */
export interface Tool {
  name: string;
  /** Other names that a toolbox resolves to this tool, and does not offer. */
  aliases?: string[];
  description: string;
  inputSchema: z.core.$ZodType;
  isReadOnly?: boolean;
  /** Validates the model's raw arguments, and returns failures as results. */
  handler(input: unknown, call?: ToolCall): Promise<ToolResult>;
}

/** A tool whose `run` gets checked input, and refuses by throwing an error that has a `code`. */
export interface ToolSpecification<Schema extends z.ZodMiniObject>
  extends Omit<Tool, "inputSchema" | "handler"> {
  inputSchema: Schema;
  run(input: z.output<Schema>, call: ToolCall): Promise<string>;
}

/** Makes a tool that checks its input and turns errors into refusals. */
export function defineTool<Schema extends z.ZodMiniObject>({
  run,
  ...tool
}: ToolSpecification<Schema>): Tool {
  return {
    ...tool,
    async handler(input, call = {}) {
      const parsed = z.safeParse(tool.inputSchema, withoutNulls(input ?? {}), {
        error: describeIssue,
      });
      if (!parsed.success) return refusal("invalid_input", describeIssues(parsed.error.issues));
      try {
        return { text: await run(parsed.data, call), isError: false };
      } catch (error) {
        const { code, message = String(error) } = Object(error) as Partial<NodeJS.ErrnoException>;
        return refusal(typeof code === "string" ? code : "internal_error", message);
      }
    },
  };
}

export function refusal(code: string, message: string): ToolResult {
  return { text: `${truncate(toSafeText(message), 8000)} [${code}]`, isError: true, code };
}

/** Some models write null for each field that they mean to leave out, in a list's items too. */
function withoutNulls(input: unknown, depth = 3): unknown {
  if (typeof input !== "object" || input === null || depth === 0) return input;
  if (Array.isArray(input)) return input.map((item) => withoutNulls(item, depth - 1));
  const fields = Object.entries(input).filter(([, value]) => value !== null);
  // An object in a field, such as metadata, is the user's own and keeps its nulls.
  return Object.fromEntries(
    fields.map(([name, value]) => [
      name,
      Array.isArray(value) ? withoutNulls(value, depth - 1) : value,
    ]),
  );
}

const kinds: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "an object",
};

function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return "is required";
  switch (issue.code) {
    case "invalid_type":
      return `must be ${kinds[issue.expected] ?? issue.expected}`;
    case "invalid_value":
      return `must be one of ${issue.values.join(", ")}`;
    case "too_small":
      return issue.origin === "array" ? "must not be empty" : `must be at least ${issue.minimum}`;
    case "too_big":
      return `must be at most ${issue.maximum}`;
    case "unrecognized_keys": {
      const fields = Object.keys((issue.inst as z.ZodMiniObject).shape).join(", ");
      return `has no field named ${truncate(issue.keys.join(", "), 200)}. Its fields are ${fields}`;
    }
    default:
      return "is not valid";
  }
}

function describeIssues(issues: z.core.$ZodIssue[]): string {
  return issues
    .slice(0, 5)
    .map(({ path, message }) => `${toDotPath(path) || "The input"} ${message}.`)
    .join(" ");
}
