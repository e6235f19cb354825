import { type Forecast, forecast } from "../rules/forecast.js";
import type { Draft } from "./draft.js";

export async function forecastList(
  draft: Draft,
  { label, plan, owners = [] }: { label?: string; plan?: string; owners?: string[] },
): Promise<Forecast> {
  const { agent, insideRun } = draft.caller;
  const index = await draft.index();
  return forecast(
    index.listed(),
    {
      label,
      plan,
      owners: [agent, ...owners],
      // A task under the caller's name belongs to whoever started the caller and now waits for it,
      // unless it is that of a second worker with the same name.
      isWaitingForWorker: ({ owner, claim }) =>
        owner === agent && (insideRun || !claim?.supervised),
    },
    index,
    draft,
  );
}
