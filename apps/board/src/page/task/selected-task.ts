import { computed } from "@preact/signals";
import type { TaskDetail } from "../../protocol.js";
import { get } from "../state/api.js";
import { tasks } from "../state/list.js";
import { createQuery } from "../state/query.js";
import { selectedTask } from "../state/route.js";

// The server sends a new card for every change to a task, which makes the query run again.
export const selectedCard = computed(() => tasks.value.items.get(selectedTask.value ?? ""));

const query = createQuery(
  () => selectedCard.value?.id ?? selectedTask.value,
  (id) => get<TaskDetail>(`tasks/${id}`),
);

/** The open task as it is now, or why it cannot be read. Undefined while it loads. */
export const selectedDetail = computed(() =>
  query.value?.key === selectedTask.value ? query.value : undefined,
);
