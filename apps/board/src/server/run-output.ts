import { setTimeout as delay } from "node:timers/promises";
import { plainText, type Runtime } from "@tasks/runtime";
import type { OutputEvents } from "../protocol.js";
import type { EventStream } from "./event-stream.js";

const maxBytes = 128 * 1024;
const pauseMs = 40;
const pauseAfterSkipMs = 250;
// biome-ignore lint/suspicious/noControlCharactersInRegex: it finds the start of an escape sequence
const unfinishedControl = /(\r|\x1b(\[[\d;?]{0,40})?)$/;

/** Sends a run's tail and then what follows. When a run outpaces the page, it skips to the tail. */
export async function sendOutput(
  runtime: Runtime,
  id: string,
  stream: EventStream<OutputEvents>,
): Promise<void> {
  try {
    while (await followFromTail(runtime, id, stream)) await delay(pauseAfterSkipMs);
    await stream.send("end", {});
  } catch (error) {
    await stream.send("end", { error: (error as Error).message });
  }
  stream.end();
}

/** True if it fell behind before the end. */
async function followFromTail(
  runtime: Runtime,
  id: string,
  stream: EventStream<OutputEvents>,
): Promise<boolean> {
  let expectedOffset: number | undefined;
  let heldBack = "";
  for await (const page of runtime.follow(id, { maxBytes, signal: stream.signal })) {
    if (page.run.outputOffset - page.nextOffset > maxBytes) return !stream.signal.aborted;
    const text = heldBack + page.output;
    heldBack = unfinishedControl.exec(text)?.[0] ?? "";
    await stream.send("output", {
      text: plainText(text.slice(0, text.length - heldBack.length)),
      restarts: page.offset !== expectedOffset,
      skippedBytes: page.offset,
    });
    expectedOffset = page.nextOffset;
    await delay(pauseMs);
  }
  return false;
}
