import type { TaskList } from "@tasks/core";
import { readCurrentDigest } from "@tasks/runtime";
import { prime } from "@tasks/tools";

export async function buildPrimeText(list: TaskList): Promise<string> {
  const digest = await readCurrentDigest(list.settings.runsFolder, list);
  return prime(list, { digest: digest?.text });
}
