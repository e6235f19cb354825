import { isFinal, plainText, type Runtime } from "@tasks/runtime";
import type { OutputChunk } from "../protocol.js";

const maxBytes = 128 * 1024;
// biome-ignore lint/suspicious/noControlCharactersInRegex: it finds the start of an escape sequence
const incompleteEscape = /(\r|\x1b(\[[\d;?]{0,40})?)$/;

/** Reads a run's output from `offset`. With no offset, or one far behind, it reads the tail. */
export async function readOutputChunk(
  runtime: Runtime,
  id: string,
  offset: number | undefined,
): Promise<OutputChunk> {
  let page = await runtime.read(id, { offset, maxBytes });
  if (page.run.outputOffset - page.offset > maxBytes) page = await runtime.read(id, { maxBytes });
  const isLast = isFinal(page.run.status);
  // Half an escape sequence is left for the next read. It is ASCII, so its length is its bytes.
  const deferred = isLast ? 0 : (incompleteEscape.exec(page.output)?.[0].length ?? 0);
  return {
    text: plainText(page.output.slice(0, page.output.length - deferred)),
    offset: page.offset,
    nextOffset: page.nextOffset - deferred,
    isLast,
  };
}
