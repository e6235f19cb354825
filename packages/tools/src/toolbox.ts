import * as z from "zod/mini";
import {
  byteLength,
  countFitting,
  maxReplyBytes,
  maxResultBytes,
  toSafeLine,
  totalBytes,
  truncate,
} from "./text.js";
import { refusal, type Tool, type ToolCall, type ToolResult } from "./tool.js";

/**
 * Returns notices that the agent has not seen, to append to a tool result. Anything beyond
 * `roomBytes` is queued in memory, so a source that stores notices on disk should take only what fits.
 */
export type NoticeSource = (roomBytes: number, call?: NoticeCall) => Promise<string[]>;

/** The call whose result will carry the notices. */
interface NoticeCall {
  /** From `performance.now()`. */
  startedAt?: number;
  /** Aborts if the result does not reach the agent. */
  signal?: AbortSignal;
}

/** A tool as a model's API expects it, with its input as JSON Schema. */
export interface ToolOffer {
  name: string;
  description: string;
  inputSchema: { type: "object"; [keyword: string]: unknown };
  isReadOnly?: boolean;
}

/** One agent's tools behind one call. */
export interface Toolbox {
  offers(): ToolOffer[];
  /** Runs a tool, and adds to its result the notices that fit. The rest go with the next result. */
  call(name: string, input: unknown, call?: ToolCall): Promise<ToolResult>;
}

export interface ToolboxOptions {
  tools: readonly Tool[];
  notices?: readonly NoticeSource[];
}

const maxNoticeBytes = maxReplyBytes - maxResultBytes - 2;

/** Joins one agent's tools with the sources of its notices. */
export function createToolbox({ tools, notices = [] }: ToolboxOptions): Toolbox {
  const waiting: string[] = [];

  async function collectNotices(room: number, call: NoticeCall): Promise<void> {
    for (const source of notices) {
      const left = room - totalBytes(waiting);
      if (left <= 0) return;
      // The tool has done its work, so a failure here must not hide its result.
      const texts = await source(left, call).catch((error: Error) => [
        `Warning: could not check for messages: ${toSafeLine(error.message)}`,
      ]);
      for (const text of texts) waiting.push(truncate(text, maxNoticeBytes));
    }
  }

  return {
    offers: () => tools.map(toOffer),
    async call(name, input, call = {}) {
      const startedAt = performance.now();
      const tool = tools.find((each) => each.name === name || each.aliases?.includes(name));
      const result = tool ? await tool.handler(input, call) : refuseUnknownTool(name, tools);
      const size = byteLength(result.text);
      const room = size > maxReplyBytes ? maxReplyBytes - maxResultBytes : maxReplyBytes - size;
      // Nobody reads the result of a cancelled call.
      if (!call.signal?.aborted) await collectNotices(room, { startedAt, signal: call.signal });
      if (call.signal?.aborted) return result;
      const attached = waiting.splice(0, countFitting(waiting, room));
      return { ...result, text: [result.text, ...attached].join("\n\n") };
    },
  };
}

function refuseUnknownTool(name: string, tools: readonly Tool[]): ToolResult {
  const names = tools.map((tool) => tool.name).join(", ");
  return refusal(
    "unknown_tool",
    `There is no tool ${toSafeLine(name, 80)}. The tools are ${names}.`,
  );
}

function toOffer({ name, description, inputSchema, isReadOnly }: Tool): ToolOffer {
  // Each keyword costs context in every conversation, so uninformative ones are left out.
  const { $schema: _, ...schema } = z.toJSONSchema(inputSchema, {
    io: "input",
    override({ jsonSchema }) {
      delete jsonSchema.additionalProperties;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return { name, description, inputSchema: { ...schema, type: "object" }, isReadOnly };
}
