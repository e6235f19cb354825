import type { IncomingMessage, ServerResponse } from "node:http";
import { limits } from "@tasks/core";
import { BoardError } from "./errors.js";

/** Room for the largest task, with JSON's escapes. */
const mostBodyBytes = 2 * limits.taskBytes;

/** The fields of a JSON body, unchecked: the list checks each one. */
export async function readFields<Fields>(request: IncomingMessage): Promise<Fields> {
  if (!request.headers["content-type"]?.startsWith("application/json")) {
    throw new BoardError("invalid_input", "The body must be sent as application/json.");
  }
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    bytes += chunk.length;
    if (bytes > mostBodyBytes)
      throw new BoardError("limit_exceeded", "A request holds at most 2 MB.");
    chunks.push(chunk);
  }
  try {
    return { ...JSON.parse(Buffer.concat(chunks).toString()) };
  } catch (cause) {
    throw new BoardError("invalid_input", "The body is not JSON.", { cause });
  }
}

export function sendText(
  response: ServerResponse,
  status: number,
  type: string,
  text: string,
): void {
  response.writeHead(status, { "Content-Type": `${type}; charset=utf-8` }).end(text);
}

export function sendJson(response: ServerResponse, status: number, value: unknown): void {
  sendText(response, status, "application/json", JSON.stringify(value));
}
