import type { RunType } from "../base/run-type.js";
import type { Retention } from "../storage/prune.js";

export interface RuntimeOptions {
  /** Where records and output are kept. Every runtime on one folder sees the same runs. */
  dir: string;
  /** Whose notifications this runtime takes, and the default starter of its runs. */
  starter?: string;
  /** How many runs execute here at once. The rest are pending. Default: no limit. */
  concurrency?: number;
  /** Each run's cap on disk. Default: 256 MB. */
  maxOutputBytes?: number;
  /** Sends a foreground run to the background after this many milliseconds; `true` is 120 s. */
  autoBackground?: boolean | number;
  /** Default: 7 days and 2 GB. */
  retention?: Partial<Retention>;
  /** Whether a run's final record is fsynced before the end is reported. Default: true. */
  flush?: boolean;
  /** Types to add, or with `false` to switch off. */
  types?: Record<string, RunType | false>;
}
