import type { TaskList } from "@tasks/core";
import { readDigest } from "@tasks/runtime";
import { prime } from "@tasks/tools";
import { runsFolderOf } from "../runs/runtime.js";

export function primeText(list: TaskList): Promise<string> {
  return prime(list, { digest: readDigest(runsFolderOf(list.settings))?.text });
}
