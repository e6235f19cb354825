import { computed, type Signal, signal } from "@preact/signals";
import type { JSX } from "preact";
import type { Card, DiffSummary, WorkLocations } from "../../protocol.js";
import { Status } from "../components/badges.js";
import { formatCount } from "../components/format.js";
import { LineCounts } from "../review/file-diff.js";
import { get, NetworkError } from "../state/api.js";
import { isLive } from "../state/connection.js";
import { cards } from "../state/list.js";
import { createQuery } from "../state/query.js";

// Git is asked again when a task is completed, and when the page reconnects.
const completedCount = computed(
  () => cards.value.filter(({ stage, hasWork }) => hasWork && stage === "completed").length,
);
const locations = createQuery(
  () => (completedCount.value > 0 ? "work-locations" : undefined),
  (path) => get<WorkLocations>(path),
);

const sizes = new Map<string, Signal<DiffSummary | undefined>>();
let queue: Promise<unknown> = Promise.resolve();

/** A size costs git commands, so it is loaded once, and one at a time to leave connections free. */
function getSize(id: string, commit: string): DiffSummary | undefined {
  const key = `${id} ${commit}`;
  if (isLive.value && !sizes.has(key)) {
    const size = signal<DiffSummary | undefined>(undefined);
    sizes.set(key, size);
    queue = queue.then(async () => {
      try {
        size.value = await get<DiffSummary>(`tasks/${id}/diff-summary`);
      } catch (error) {
        // Otherwise the commit is not in this clone, which the Changes tab explains.
        if (error instanceof NetworkError) sizes.delete(key);
      }
    });
  }
  return sizes.get(key)?.value;
}

type LandingProps = Pick<Card, "id" | "commit" | "unchanged" | "unmergedBranch">;

/** What became of a completed task's work, if a worker did it in a workspace. */
export function Landing({
  id,
  commit,
  unchanged,
  unmergedBranch,
}: LandingProps): JSX.Element | null {
  const { missing, mergedByHand } = locations.value?.value ?? {};
  if (mergedByHand?.includes(id)) return <span class="landing">Merged by hand</span>;
  if (unmergedBranch || missing?.includes(id)) {
    return (
      <span class="landing">
        <Status name="abandoned">Not merged</Status>{" "}
        <code>{unmergedBranch ?? commit?.slice(0, 7)}</code>
      </span>
    );
  }
  if (unchanged) return <span class="landing">No file changed</span>;
  if (!commit) return null;
  const size = getSize(id, commit);
  return (
    <span class="landing">
      <code>{commit.slice(0, 7)}</code> {size && <span>{formatCount(size.files, "file")}</span>}{" "}
      {size && <LineCounts {...size} />}
    </span>
  );
}
