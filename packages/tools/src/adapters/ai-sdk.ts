import type { Toolbox, ToolOffer } from "../toolbox.js";

/** A tool as the AI SDK's `generateText` and `streamText` take it. */
export interface AiSdkTool<Schema> {
  description: string;
  inputSchema: Schema;
  execute(input: unknown, options: { abortSignal?: AbortSignal }): Promise<string>;
}

/** The `tools` option of the AI SDK. Pass its `jsonSchema`, so that this package need not import it. */
export function toAiSdkTools<Schema>(
  toolbox: Toolbox,
  jsonSchema: (schema: ToolOffer["inputSchema"]) => Schema,
): Record<string, AiSdkTool<Schema>> {
  const entries = toolbox.offers().map(({ name, description, inputSchema }) => {
    const tool: AiSdkTool<Schema> = {
      description,
      inputSchema: jsonSchema(inputSchema),
      async execute(input, { abortSignal }) {
        const { text, isError } = await toolbox.call(name, input, { signal: abortSignal });
        // The SDK gives a thrown error's message to the model, marked as an error.
        if (isError) throw new Error(text);
        return text;
      },
    };
    return [name, tool];
  });
  return Object.fromEntries(entries);
}
