import { accessSync, constants, existsSync } from "node:fs";
import path from "node:path";
import type { TaskId } from "../model/ids.js";
import type { Message } from "../model/message.js";
import { isEqual } from "../model/values.js";
import { shortHash } from "../short-hash.js";
import { listFolder, makeFolder, readText, removeFile, replaceFile, uniqueToken } from "./disk.js";
import type { Layout } from "./layout.js";

// A folder for each agent and a file for each message. A file is never overwritten with another
// message, so deleting one that was read cannot delete a newer one.

function getMailbox(layout: Layout, agent: string): string {
  return path.join(layout.mailboxes, shortHash(agent));
}

/** Call it before a commit, so that the commit fails if its messages could not be stored. */
export function prepareMailboxes(layout: Layout, messages: Message[]): void {
  for (const agent of new Set(messages.map(({ to }) => to))) {
    makeFolder(getMailbox(layout, agent));
    accessSync(getMailbox(layout, agent), constants.W_OK);
  }
}

/** Each message replaces the unread ones with its recipient, task and type. */
export function storeMessages(layout: Layout, messages: Message[]): void {
  prepareMailboxes(layout, messages);
  for (const agent of new Set(messages.map(({ to }) => to))) {
    const earlier = readMailbox(layout, agent);
    const added = new Map(
      messages.filter(({ to }) => to === agent).map((message) => [getKey(message), message]),
    );
    for (const [key, message] of added) {
      const file = path.join(getMailbox(layout, agent), `${key}-${uniqueToken()}.json`);
      replaceFile(file, JSON.stringify(message), layout.staging);
    }
    for (const { file, message } of earlier) {
      if (message.at <= (added.get(getKey(message))?.at ?? "")) removeFile(file);
    }
  }
}

export function readMessages(layout: Layout, agent: string, limit = Infinity): Message[] {
  const newest = new Map<string, Message>();
  for (const { message } of readMailbox(layout, agent)) {
    newest.delete(getKey(message));
    newest.set(getKey(message), message);
  }
  return [...newest.values()].slice(0, limit);
}

/** Also deletes the older messages that these replaced. */
export function deleteMessages(layout: Layout, agent: string, messages: Message[]): Message[] {
  const read = new Map(messages.map((message) => [getKey(message), message]));
  const deleted = new Set<Message>();
  for (const { file, message } of readMailbox(layout, agent)) {
    const last = read.get(getKey(message));
    if (!last || message.at > last.at) continue;
    if (removeFile(file) && isEqual(message, last)) deleted.add(last);
  }
  return [...deleted];
}

function getKey({ taskId, type }: Message): string {
  return `${taskId}-${type}`;
}

/** Oldest first. */
function readMailbox(layout: Layout, agent: string): { file: string; message: Message }[] {
  const mailbox = getMailbox(layout, agent);
  if (!existsSync(mailbox)) return [];
  return listFolder(mailbox)
    .map((name) => path.join(mailbox, name))
    .flatMap((file) => {
      const message = parseMessage(readText(file));
      return message ? { file, message } : [];
    })
    .sort(
      ({ message: a }, { message: b }) =>
        a.at.localeCompare(b.at) || Number(a.taskId) - Number(b.taskId),
    );
}

function parseMessage(text = ""): Message | undefined {
  try {
    const message = JSON.parse(text);
    return typeof message.at === "string" ? message : undefined;
  } catch {
    // Another reader has taken it, or it is no message of ours.
    return undefined;
  }
}

export function purgeMessages(layout: Layout, ids: TaskId[]): void {
  for (const mailbox of listFolder(layout.mailboxes)) {
    const folder = path.join(layout.mailboxes, mailbox);
    for (const name of listFolder(folder)) {
      if (ids.some((id) => name.startsWith(`${id}-`))) removeFile(path.join(folder, name));
    }
  }
}
