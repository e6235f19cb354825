import * as z from "zod/mini";
import {
  countFitting,
  cut,
  replyBytes,
  resultBytes,
  safeLine,
  sizeOf,
  sizeTogether,
} from "./text.js";
import { refusal, type Tool, type ToolCall, type ToolResult } from "./tool.js";

/**
 * Takes what an agent has not yet been told. Each text rides on one tool result. What passes
 * `roomBytes` waits in memory, so a source that keeps its news on disk takes only what fits.
 */
export type NoticeSource = (roomBytes: number) => Promise<string[]>;

/** A tool as a model's API wants it, with its input as JSON Schema. */
export interface ToolOffer {
  name: string;
  description: string;
  inputSchema: { type: "object"; [keyword: string]: unknown };
  isReadOnly?: boolean;
}

/** One agent's tools behind one call. */
export interface Toolbox {
  offers(): ToolOffer[];
  /** Runs a tool, and adds to its result the notices that fit. The rest ride on the next. */
  call(name: string, input: unknown, call?: ToolCall): Promise<ToolResult>;
}

export interface ToolboxOptions {
  tools: readonly Tool[];
  notices?: readonly NoticeSource[];
}

const noticeBytes = replyBytes - resultBytes - 2;

/** Joins one agent's tools with the sources of its notices. */
export function createToolbox({ tools, notices = [] }: ToolboxOptions): Toolbox {
  const waiting: string[] = [];

  async function collectNotices(room: number): Promise<void> {
    for (const source of notices) {
      const left = room - sizeTogether(waiting);
      if (left <= 0) return;
      // The tool has done its work, so a failure here must not hide its result.
      const texts = await source(left).catch((error: Error) => [
        `Warning: could not check for news: ${safeLine(error.message)}`,
      ]);
      for (const text of texts) waiting.push(cut(text, noticeBytes));
    }
  }

  return {
    offers: () => tools.map(offerOf),
    async call(name, input, call = {}) {
      const tool = tools.find((each) => each.name === name || each.aliases?.includes(name));
      const result = tool ? await tool.handler(input, call) : unknownTool(name, tools);
      const size = sizeOf(result.text);
      const room = size > replyBytes ? replyBytes - resultBytes : replyBytes - size;
      // Nobody reads the result of a cancelled call.
      if (!call.signal?.aborted) await collectNotices(room);
      if (call.signal?.aborted) return result;
      const riders = waiting.splice(0, countFitting(waiting, room));
      return { ...result, text: [result.text, ...riders].join("\n\n") };
    },
  };
}

function unknownTool(name: string, tools: readonly Tool[]): ToolResult {
  const names = tools.map((tool) => tool.name).join(", ");
  return refusal("unknown_tool", `There is no tool ${safeLine(name, 80)}. The tools are ${names}.`);
}

function offerOf({ name, description, inputSchema, isReadOnly }: Tool): ToolOffer {
  // Each keyword costs context in every conversation, so those that teach nothing are left out.
  const { $schema: _, ...schema } = z.toJSONSchema(inputSchema, {
    io: "input",
    override({ jsonSchema }) {
      delete jsonSchema.additionalProperties;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return { name, description, inputSchema: { ...schema, type: "object" }, isReadOnly };
}
