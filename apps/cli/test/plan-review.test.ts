import { expect, test } from "vitest";
import { parseDecision } from "../src/plan/review.js";

test.each([
  ["Y", "accept"],
  ["yes please", "accept"],
  ["No, thanks.", "drop"],
  ["yes, but split task 2", { changes: "yes, but split task 2" }],
  ["把第二个任务拆开", { changes: "把第二个任务拆开" }],
  ["yse", undefined],
  ["", undefined],
])("the answer %j to a proposal means %j", (answer, decision) => {
  expect(parseDecision(answer)).toEqual(decision);
});
