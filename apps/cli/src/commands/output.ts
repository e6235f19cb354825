import { plainText, type RunOutput } from "@tasks/runtime";
import { defineCommand } from "../framework/command.js";
import { duration, wholeNumber } from "../framework/values.js";
import { formatRunStatus, formatSize } from "../runs/run-table.js";
import { openRuntime, runArgument } from "../runs/runtime.js";
import { printError, write } from "../terminal/output.js";
import { errorStyle, isTerminal } from "../terminal/style.js";

const maxBytes = 1024 * 1024;

export default defineCommand({
  details:
    "It prints up to 1 MB: the newest, or from an offset. The run's status goes to stderr, and the exit code is 0 whatever that is.",
  arguments: { run: runArgument },
  options: {
    wait: { short: "w", help: "Wait for the run to end first" },
    timeout: {
      value: "DURATION",
      parse: duration,
      help: "Stop waiting (default: 30s) or following after this long. The run continues",
    },
    offset: { value: "N", parse: wholeNumber(), help: "Begin at this byte" },
    follow: { short: "f", help: "Print output as it comes, until the run ends" },
  },
  examples: [
    "tasks output b3kf9x2ma --wait",
    "tasks output b3kf9x2ma --follow --offset 0 > all.log",
  ],
  async run({ run: id, wait, timeout, offset, follow }, context) {
    const runtime = openRuntime(context.settings);
    const timeoutMs = timeout ?? (follow ? Number.POSITIVE_INFINITY : undefined);
    const options = { offset, maxBytes, timeoutMs };
    if (context.json) return { json: await runtime.read(id, { ...options, wait: wait || follow }) };

    const pages = follow
      ? runtime.follow(id, { ...options, signal: context.interruption() })
      : [await runtime.read(id, { ...options, wait })];
    let last: RunOutput | undefined;
    let lacksNewline = false;
    for await (const page of pages) {
      reportGap(page, last?.nextOffset ?? offset ?? 0);
      write(isTerminal() ? plainText(page.output) : page.output);
      if (page.output) lacksNewline = !page.output.endsWith("\n");
      last = page;
    }
    if (lacksNewline && isTerminal()) write("\n");
    if (last) reportEnd(last);
    return undefined;
  },
});

function printNotice(text: string): void {
  printError(errorStyle.dim(text));
}

function reportGap({ offset, droppedBytes }: RunOutput, wanted: number): void {
  if (droppedBytes > wanted) {
    printNotice(
      `${formatSize(droppedBytes - wanted)} of older output was dropped to stay under the cap.`,
    );
  }
  const firstKept = Math.max(droppedBytes, wanted);
  // Up to three bytes are skipped to start at a UTF-8 character boundary.
  if (offset - firstKept > 3) printNotice(`For what comes before this: --offset ${firstKept}`);
}

function reportEnd({ run, offset, nextOffset, retrievalStatus }: RunOutput): void {
  const isCut = nextOffset - offset > maxBytes / 2 && nextOffset < run.outputOffset;
  if (isCut) printNotice(`For what comes after this: --offset ${nextOffset}`);
  printNotice(
    formatRunStatus(run) + (retrievalStatus === "timeout" ? " (the wait timed out)" : ""),
  );
}
