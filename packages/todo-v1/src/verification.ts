import { isUnfinished } from "./todo.js";

const fewestItems = 3;

/**
 * Text for the result of the call that completed an item, when the main agent has thereby finished
 * three or more and none was about verifying the work.
 */
export function verificationNudge(
  items: readonly { subject: string; status: string }[],
  { isSubagent = false }: { isSubagent?: boolean } = {},
): string | undefined {
  if (isSubagent || items.length < fewestItems || items.some(isUnfinished)) return undefined;
  if (items.some((item) => /verif/i.test(item.subject))) return undefined;
  return `All ${items.length} tasks are completed, and none of them checked the work. Before you report, have an independent verifier, such as a fresh subagent, test the result.`;
}
