import type { InboxOptions } from "../model/inputs.js";
import type { Message } from "../model/message.js";
import type { Session } from "./session.js";

/** Messages are deleted only after they are delivered, so a failure repeats them and loses none. */
export async function takeMessages(
  session: Session,
  { limit, deliver }: InboxOptions,
): Promise<Message[]> {
  const { store, caller } = session;
  session.assertOpen();
  const messages = await store.readMessages(caller.agent, limit);
  await deliver?.(messages);
  if (messages.length === 0) return messages;
  try {
    const deleted = await store.deleteMessages(caller.agent, messages);
    // Without `deliver`, a message that another reader deleted first belongs to that reader.
    return deliver ? messages : deleted;
  } catch (error) {
    session.warn(
      `Could not mark messages as read, so they will be repeated: ${(error as Error).message}`,
    );
    return messages;
  }
}
