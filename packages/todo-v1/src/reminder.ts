import {
  type ConversationMessage,
  getCalledTools,
  getLastTurns,
  getTexts,
  isToolName,
} from "./conversation.js";

/** When a model is reminded of a list that it has stopped using. */
export interface ReminderRule {
  /** The reminder's first line, by which earlier reminders are recognised. */
  heading: string;
  /** A call to any of these counts as using the list. */
  tools: readonly string[];
  /** Assistant turns with no such call before a reminder is due. */
  turnsSinceUse: number;
  /** Assistant turns between two reminders. */
  turnsBetweenReminders: number;
}

/** A message for the end of the conversation. `isMeta` tells the host that no person wrote it. */
export interface ReminderMessage {
  role: "user";
  content: string;
  /** For your own interface. Do not send it to a model's API. */
  isMeta: true;
}

/** Whether the conversation is due a reminder. It keeps no state, so it survives a restart. */
export function isReminderDue(
  messages: readonly ConversationMessage[],
  rule: ReminderRule,
): boolean {
  const usesList = (message: ConversationMessage): boolean =>
    getCalledTools(message).some((name) => rule.tools.some((tool) => isToolName(name, tool)));
  const isReminder = (message: ConversationMessage): boolean =>
    message.role === "user" && getTexts(message).some((text) => text.includes(formatOpening(rule)));
  const sinceUse = getLastTurns(messages, rule.turnsSinceUse);
  if (!sinceUse || sinceUse.some(usesList)) return false;
  return !(getLastTurns(messages, rule.turnsBetweenReminders) ?? messages).some(isReminder);
}

/** Wraps the heading and `body` in `<system-reminder>` tags, which nothing in `body` can close. */
export function reminderMessage(
  rule: Pick<ReminderRule, "heading">,
  body: string,
): ReminderMessage {
  const content = `${formatOpening(rule)}\n${body.replaceAll("<", "&lt;")}\n</system-reminder>`;
  return { role: "user", content, isMeta: true };
}

function formatOpening({ heading }: Pick<ReminderRule, "heading">): string {
  return `<system-reminder>\n${heading}`;
}
