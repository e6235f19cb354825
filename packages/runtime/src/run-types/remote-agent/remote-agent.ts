import { clip } from "@tasks/process/child";
import { toPublicUrl } from "../../base/http-url.js";
import { maxPromptLength } from "../../base/limits.js";
import type { RunType } from "../../base/run-type.js";
import { requireAtLeast, requireText } from "../../errors.js";
import { A2aTask } from "./a2a-task.js";
import type { RemoteSpec, RemoteState } from "./remote-spec.js";

export const remoteAgent: RunType<RemoteSpec, RemoteState> = {
  letter: "r",

  describe({ url, prompt, reconnectMs = 5 * 60_000 }) {
    requireAtLeast(reconnectMs, 0, "reconnectMs");
    return {
      description: requireText(prompt, "The prompt"),
      prompt: clip(prompt, maxPromptLength),
      url: toPublicUrl(url),
      reconnectMs,
      received: {},
    };
  },

  start: (spec, run) => new A2aTask(run, spec.headers).send(spec.prompt),
  isStillRunning: ({ status }) => status === "running",
  reattach: async (run) => new A2aTask(run).follow(),
};
