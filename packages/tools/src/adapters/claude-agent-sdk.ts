import * as z from "zod/mini";
import type { Toolbox, ToolOffer } from "../toolbox.js";

/** A tool as the Claude Agent SDK's `createSdkMcpServer` takes it. */
export interface ClaudeAgentTool {
  name: string;
  description: string;
  inputSchema: Record<string, z.ZodMiniType>;
  annotations: { readOnlyHint: boolean };
  handler(
    input: unknown,
    extra: unknown,
  ): Promise<{ content: { type: "text"; text: string }[]; isError: boolean }>;
}

/** The `tools` option of the Claude Agent SDK's `createSdkMcpServer`. */
export function toClaudeAgentTools(toolbox: Toolbox): ClaudeAgentTool[] {
  return toolbox.offers().map(({ name, description, inputSchema, isReadOnly = false }) => ({
    name,
    description,
    inputSchema: toZodShape(inputSchema),
    annotations: { readOnlyHint: isReadOnly },
    async handler(input, extra) {
      const { signal } = Object(extra) as { signal?: AbortSignal };
      const { text, isError } = await toolbox.call(name, input, { signal });
      return { content: [{ type: "text", text }], isError };
    },
  }));
}

/** Fields that advertise their JSON Schema but accept any value, so that the tool validates it. */
function toZodShape(schema: ToolOffer["inputSchema"]): ClaudeAgentTool["inputSchema"] {
  const { properties = {}, required = [] } = schema as z.core.JSONSchema.ObjectSchema;
  const fields = Object.entries(properties).map(([name, property]) => {
    const field = z.unknown().check(z.meta(Object(property)));
    return [name, required.includes(name) ? field : z.optional(field)];
  });
  return Object.fromEntries(fields);
}
