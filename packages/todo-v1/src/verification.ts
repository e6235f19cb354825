import { isUnfinished } from "./todo.js";

const minItems = 3;

/**
 * A request to verify the work, when the main agent has completed all of three or more items and
 * none was about verification. Append it to the result of the call that completed the last one.
 */
export function verificationNudge(
  items: readonly { subject: string; status: string }[],
  { isSubagent = false }: { isSubagent?: boolean } = {},
): string | undefined {
  if (isSubagent || items.length < minItems || items.some(isUnfinished)) return undefined;
  if (items.some((item) => /verif/i.test(item.subject))) return undefined;
  return `All ${items.length} tasks are completed, and none of them checked the work. Before you report, have an independent verifier, such as a fresh subagent, test the result.`;
}
