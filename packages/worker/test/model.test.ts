import { expect, test } from "vitest";
import { Model } from "./model/model.js";
import { actions } from "./model/user-actions.js";

// For many seeds: MODEL_SEEDS=1-300 npx vitest run packages/worker/test/model
const [first = 1, last = first] = (process.env.MODEL_SEEDS ?? "1-4").split("-").map(Number);
const seeds = Array.from({ length: last - first + 1 }, (_, at) => first + at);

test.for(seeds)(
  "whatever the user does in git, nothing is lost or called done falsely (seed %i)",
  { timeout: 300_000 },
  async (seed) => {
    const model = await Model.create(seed, actions);
    await model.play();
    expect(model.completedCount).toBeGreaterThan(0);
  },
);
