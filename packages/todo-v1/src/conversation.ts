/** A message in the shape of Anthropic's Messages API, OpenAI's Chat Completions or the AI SDK. */
export interface ConversationMessage {
  role: string;
  content?: string | readonly object[] | null;
  tool_calls?: readonly object[] | null;
}

interface Part {
  type?: string;
  text?: string;
  name?: string;
  toolName?: string;
  function?: { name?: string };
}

/** Whether a name is that of `tool`, bare or as an MCP client prefixes it (`mcp__tasks__TaskList`). */
export function isToolName(name: string, tool: string): boolean {
  return name === tool || name.endsWith(`_${tool}`);
}

export function getCalledTools(message: ConversationMessage): string[] {
  const calls: Part[] = [
    ...getParts(message).filter(({ type }) => type?.endsWith("tool_use") || type === "tool-call"),
    ...(message.tool_calls ?? []),
  ];
  return calls.flatMap((call) => call.name ?? call.toolName ?? call.function?.name ?? []);
}

export function getTexts(message: ConversationMessage): string[] {
  return getParts(message).flatMap((part) => part.text ?? []);
}

/** The messages of the last `turns` assistant turns, or `undefined` when there have been fewer. */
export function getLastTurns(
  messages: readonly ConversationMessage[],
  turns: number,
): readonly ConversationMessage[] | undefined {
  let start = messages.length;
  for (let found = 0; found < turns; ) {
    if (--start < 0) return undefined;
    // Adjacent assistant messages are one turn.
    if (messages[start]?.role === "assistant" && messages[start - 1]?.role !== "assistant") found++;
  }
  return messages.slice(start);
}

function getParts({ content }: ConversationMessage): readonly Part[] {
  return typeof content === "string" ? [{ text: content }] : (content ?? []);
}
