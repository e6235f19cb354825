import { describe } from "vitest";
import { batchBehaviour } from "./batches.js";
import { claimBehaviour } from "./claims.js";
import { graphBehaviour } from "./graph.js";
import { harnessFor, type StoreUnderTest } from "./harness.js";
import { hookBehaviour } from "./hooks.js";
import { jobBehaviour } from "./jobs.js";
import { listBehaviour } from "./list.js";
import { modelBehaviour } from "./model.js";
import { planBehaviour } from "./plans.js";
import { raceBehaviour } from "./races.js";
import { teamBehaviour } from "./teams.js";
import { transferBehaviour } from "./transfer.js";

export type { StoreUnderTest } from "./harness.js";

/** Declares the vitest tests that every store must pass. */
export function testStore(name: string, store: StoreUnderTest): void {
  const harness = harnessFor(store);
  describe(name, () => {
    describe("the list", () => listBehaviour(harness));
    describe("the graph", () => graphBehaviour(harness));
    describe("claims", () => claimBehaviour(harness));
    describe("jobs and holds", () => jobBehaviour(harness));
    describe("plans", () => planBehaviour(harness));
    describe("batches and conditions", () => batchBehaviour(harness));
    describe("teams", () => teamBehaviour(harness));
    describe("hooks", () => hookBehaviour(harness));
    describe("import and backup", () => transferBehaviour(harness));
    describe("races", () => raceBehaviour(harness));
    describe("random operations", () => modelBehaviour(harness));
  });
}
