import { closeSync, existsSync, fstatSync, openSync, readSync } from "node:fs";

export interface Message {
  role: string;
  content: { type: string; text?: string; name?: string; id?: string }[];
}

/** The kinds of line in Claude Code's transcript that matter here. It has many more. */
interface Line {
  type?: string;
  subtype?: string;
  isSidechain?: boolean;
  message?: { id?: string; content?: Message["content"] };
  attachment?: { type?: string; content?: unknown };
}

const chunkBytes = 256 * 1024;
/** At most this much is read. Earlier turns, such as those before large images, are not counted. */
const maxBytes = 16 * 1024 * 1024;
const newline = 0x0a;

/**
 * The last assistant turns since any compaction, with what hooks added between them. The file is
 * read from its end, so the cost does not grow with the session.
 */
export function readLastTurns(file: string, turns: number): Message[] {
  const newestFirst: Message[] = [];
  // Each block of a reply has a line of its own, and tool results can come between them.
  const replies = new Map<unknown, Message>();
  for (const { type, subtype, isSidechain, message, attachment } of readLinesBackwards(file)) {
    if (subtype === "compact_boundary") break;
    if (isSidechain) continue;
    if (attachment?.type === "hook_additional_context") {
      newestFirst.push({
        role: "user",
        content: [{ type: "text", text: `${attachment.content}` }],
      });
    } else if (type === "assistant" && Array.isArray(message?.content)) {
      let reply = replies.get(message.id);
      if (!reply) {
        if (replies.size === turns) break;
        reply = { role: "assistant", content: [] };
        replies.set(message.id ?? reply, reply);
        newestFirst.push(reply, { role: "user", content: [] });
      }
      reply.content.unshift(...message.content);
    }
  }
  return newestFirst.reverse();
}

function* readLinesBackwards(file: string): Generator<Line> {
  if (!existsSync(file)) return;
  const descriptor = openSync(file, "r");
  try {
    const { size } = fstatSync(descriptor);
    let pieces: Buffer[] = [];
    for (let end = size; end > 0 && size - end < maxBytes; end -= chunkBytes) {
      let chunk = Buffer.alloc(Math.min(chunkBytes, end));
      readSync(descriptor, chunk, 0, chunk.length, end - chunk.length);
      for (let at = chunk.lastIndexOf(newline); at >= 0; at = chunk.lastIndexOf(newline)) {
        yield parseLine([chunk.subarray(at + 1), ...pieces]);
        pieces = [];
        chunk = chunk.subarray(0, at);
      }
      pieces.unshift(chunk);
    }
    yield parseLine(pieces);
  } finally {
    closeSync(descriptor);
  }
}

function parseLine(pieces: Buffer[]): Line {
  try {
    return JSON.parse(Buffer.concat(pieces).toString()) ?? {};
  } catch {
    // The client is still writing it, or it starts before the part that is read.
    return {};
  }
}
