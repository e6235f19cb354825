import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { OutputEvents } from "../../protocol.js";
import { Problem } from "../parts/action.js";
import { follow } from "../state/server.js";
import { OutputLog } from "./output-log.js";

/** A run's newest output, as it arrives. */
export function Output({ id }: { id: string }): JSX.Element {
  const element = useRef<HTMLPreElement>(null);
  const [isCut, setCut] = useState(false);
  const [end, setEnd] = useState<OutputEvents["end"]>();

  useEffect(() => {
    if (!element.current) return;
    const log = new OutputLog(element.current, () => setCut(true));
    const stop = follow<OutputEvents>(`runs/${id}/output`, {
      output: ({ text, restarts, skippedBytes }) => {
        if (restarts && skippedBytes > 0) setCut(true);
        log.add(text, restarts);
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
        ref={element}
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
