import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { OutputEvents } from "../../protocol.js";
import { Problem } from "../parts/action.js";
import { follow } from "../state/server.js";

const mostCharacters = 256 * 1024;

/** A run's newest output. It stays at the end as more arrives, unless the reader has scrolled up. */
export function Output({ id }: { id: string }): JSX.Element {
  const log = useRef<HTMLPreElement>(null);
  const [isCut, setCut] = useState(false);
  const [end, setEnd] = useState<OutputEvents["end"]>();

  useEffect(() => {
    const element = log.current;
    if (!element) return;
    // One text node, changed in place, so that a selection survives what arrives.
    const shown = element.appendChild(new Text());
    const stop = follow<OutputEvents>(`runs/${id}/output`, {
      output: ({ text, restarts, skippedBytes }) => {
        const isAtEnd = element.scrollHeight - element.scrollTop - element.clientHeight < 24;
        if (restarts) {
          shown.data = "";
          setCut(skippedBytes > 0);
        }
        shown.appendData(text);
        if (shown.length > mostCharacters) {
          shown.deleteData(0, shown.length - mostCharacters / 2);
          setCut(true);
        }
        if (isAtEnd) element.scrollTop = element.scrollHeight;
      },
      end: (value) => {
        stop();
        setEnd(value);
      },
    });
    return stop;
  }, [id]);

  return (
    <div class="output">
      <Problem message={end?.error} />
      {isCut && (
        <p class="faint">
          Only the newest output is shown. <code>tasks output {id} --offset 0</code> reads from the
          start.
        </p>
      )}
      <pre
        ref={log}
        role="log"
        aria-label="Output"
        aria-live="off"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        tabIndex={0}
        data-empty={end ? "No output." : "No output yet."}
      />
    </div>
  );
}
