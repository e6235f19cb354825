import { singleLine, type TaskList } from "@tasks/core";
import { taskGetTool, taskListTool } from "@tasks/tools";
import type { ResourceSource } from "./source.js";

const listUri = "tasks://list";

/** A claim is abandoned without any write, so a watched task is also polled at this interval. */
const abandonmentCheckMs = 1000;

/** The list as `TaskList` gives it, and each task as `TaskGet` does. */
export function listResources(list: TaskList): ResourceSource {
  return {
    templates: [
      { uriTemplate: "tasks://task/{id}", name: "task", description: "One task in full, by id" },
    ],

    async list() {
      const { tasks } = await list.list({ unfinishedFirst: true, limit: 50 });
      return [
        { uri: listUri, name: "Task list", description: "The first page, unfinished tasks first" },
        ...tasks.map(({ id, subject }) => ({
          uri: `tasks://task/${id}`,
          name: `#${id} ${singleLine(subject).slice(0, 100)}`,
        })),
      ];
    },

    async read(uri) {
      const taskId = parseTaskId(uri);
      if (!taskId && uri !== listUri) return undefined;
      const { text, isError, code } = await (taskId
        ? taskGetTool(list).handler({ taskId })
        : taskListTool(list).handler({}));
      if (code === "task_not_found") return undefined;
      if (isError) throw new Error(text);
      return text;
    },

    async watch(uri, listener) {
      if (uri === listUri) return watchList(list, listener);
      const id = parseTaskId(uri);
      return id ? watchTask(list, id, listener) : undefined;
    },
  };
}

function parseTaskId(uri: string): string | undefined {
  return /^tasks:\/\/task\/(\d{1,15})$/.exec(uri)?.[1];
}

/** The live view's first snapshot is the initial state. Each later one is a change. */
function watchList(list: TaskList, listener: () => void): Promise<() => void> {
  const live = list.live();
  return new Promise((resolve) => {
    let { loaded } = live.getSnapshot();
    const unsubscribe = live.subscribe(() => {
      if (loaded) listener();
      loaded = true;
      resolve(unsubscribe);
    });
    if (loaded) resolve(unsubscribe);
  });
}

/** The list only says that something changed, so the task is compared with how it was. */
async function watchTask(list: TaskList, id: string, listener: () => void): Promise<() => void> {
  const readState = (): Promise<string | undefined> =>
    list.get(id).then(
      // A renewed lease changes the claim, and nothing that a reader sees.
      (task) => JSON.stringify(task && { ...task, claim: undefined }),
      (error: Error) => error.message,
    );
  let seen = readState();
  let isWatching = true;
  const compare = (): void => {
    seen = seen.then(async (before) => {
      const now = await readState();
      if (isWatching && now !== before) listener();
      return now;
    });
  };
  const unsubscribe = list.subscribe(compare);
  const timer = setInterval(compare, abandonmentCheckMs).unref();
  await seen;
  return () => {
    isWatching = false;
    clearInterval(timer);
    unsubscribe();
  };
}
