import { existsSync } from "node:fs";
import path from "node:path";
import type { TaskId } from "../model/ids.js";
import type { Message } from "../model/message.js";
import { shortHash } from "../short-hash.js";
import { makeFolder, namesIn, readText, removeFile, replaceFile } from "./disk.js";
import type { Layout } from "./layout.js";

// A folder for each agent and a file for each message. Whoever removes the file has read it.

function mailboxOf(layout: Layout, agent: string): string {
  return path.join(layout.mailboxes, shortHash(agent));
}

export function sendMessages(layout: Layout, messages: Message[]): void {
  layout.prepare();
  for (const message of messages) {
    const mailbox = mailboxOf(layout, message.to);
    makeFolder(mailbox);
    const file = path.join(mailbox, `${message.taskId}-${message.type}.json`);
    replaceFile(file, JSON.stringify(message), layout.staging);
  }
}

export function takeMessages(layout: Layout, agent: string, limit = Infinity): Message[] {
  const mailbox = mailboxOf(layout, agent);
  if (!existsSync(mailbox)) return [];
  const unread = namesIn(mailbox)
    .map((name) => path.join(mailbox, name))
    .flatMap((file) => {
      const message = parseMessage(readText(file));
      return message ? { file, message } : [];
    })
    .sort(
      ({ message: a }, { message: b }) =>
        a.at.localeCompare(b.at) || Number(a.taskId) - Number(b.taskId),
    );
  const taken: Message[] = [];
  for (const { file, message } of unread) {
    if (taken.length < limit && removeFile(file)) taken.push(message);
  }
  return taken;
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
  for (const mailbox of namesIn(layout.mailboxes)) {
    const folder = path.join(layout.mailboxes, mailbox);
    for (const name of namesIn(folder)) {
      if (ids.some((id) => name.startsWith(`${id}-`))) removeFile(path.join(folder, name));
    }
  }
}
