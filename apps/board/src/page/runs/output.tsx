import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { OutputChunk } from "../../protocol.js";
import { ErrorMessage } from "../components/action.js";
import { get, NetworkError } from "../state/api.js";
import { sleep } from "../state/query.js";
import { OutputLog } from "./output-log.js";

const pollMs = 200;

/**
 * Fills the log until the run ends or `signal` aborts. It polls, so it ties up no connection and
 * resumes at the same offset after an outage. While the reader is scrolled up it leaves the log
 * alone, since dropping old lines would move the text that they are reading.
 */
async function followOutput(
  id: string,
  log: OutputLog,
  signal: AbortSignal,
  onTruncate: () => void,
): Promise<void> {
  for (let offset: number | undefined; !signal.aborted; await sleep(pollMs)) {
    if (document.hidden || log.isScrolledUp) continue;
    const chunk = await get<OutputChunk>(`runs/${id}/output`, { offset: `${offset ?? ""}` }).catch(
      (error) => {
        if (!(error instanceof NetworkError)) throw error;
      },
    );
    if (!chunk || log.isScrolledUp) continue;
    const hasSkipped = chunk.offset !== (offset ?? 0);
    if (hasSkipped) log.clear();
    if ((chunk.text && log.append(chunk.text)) || hasSkipped) onTruncate();
    if (chunk.isLast) return;
    offset = chunk.nextOffset;
  }
}

/** A run's newest output, as it arrives. */
export function Output({ id }: { id: string }): JSX.Element {
  const element = useRef<HTMLPreElement>(null);
  const log = useRef<OutputLog>(undefined);
  const [isTruncated, setTruncated] = useState(false);
  const [isScrolledUp, setScrolledUp] = useState(false);
  const [end, setEnd] = useState<{ error?: string }>();

  useEffect(() => {
    if (!element.current) return;
    const controller = new AbortController();
    log.current = new OutputLog(element.current);
    followOutput(id, log.current, controller.signal, () => setTruncated(true)).then(
      () => setEnd({}),
      (error: Error) => setEnd({ error: error.message }),
    );
    return () => controller.abort();
  }, [id]);

  return (
    <div class="output">
      <ErrorMessage message={end?.error} />
      {isTruncated && (
        <p class="faint">
          Only the newest output is shown. <code>tasks output {id} --offset 0</code> reads from the
          start.
        </p>
      )}
      <pre
        ref={element}
        role="log"
        aria-label="Output"
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        data-empty={end ? "No output." : "No output yet."}
        onScroll={() => setScrolledUp(log.current?.isScrolledUp ?? false)}
      />
      {isScrolledUp && !end && (
        <button type="button" class="follow" onClick={() => log.current?.scrollToEnd()}>
          Follow new output
        </button>
      )}
    </div>
  );
}
