import type { TaskList } from "@tasks/core";
import { readDigest } from "@tasks/runtime";
import { prime } from "@tasks/tools";

export function buildPrimeText(list: TaskList): Promise<string> {
  return prime(list, { digest: readDigest(list.settings.runsFolder)?.text });
}
