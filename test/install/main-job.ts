import { readFileSync } from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import type { Project } from "./project.js";

/** Each task, and those that it waits for. */
export const plan: Record<string, string[]> = {
  schema: [],
  style: [],
  api: ["schema"],
  storage: ["schema"],
  client: ["api", "style"],
  docs: ["api"],
  tests: ["client", "storage"],
  release: ["docs", "tests"],
};

export const agents = ["alice", "bob", "carol"];

/** The agents wrote `start SUBJECT` and `end SUBJECT` to the project's `journal`. */
export function expectEachOnceAndInOrder({ folder }: Project): void {
  const journal = readFileSync(path.join(folder, "journal"), "utf8").trim().split("\n");
  const expected = Object.keys(plan).flatMap((subject) => [`start ${subject}`, `end ${subject}`]);
  expect(journal.toSorted()).toEqual(expected.toSorted());
  for (const [subject, blockers] of Object.entries(plan)) {
    const before = journal.slice(0, journal.indexOf(`start ${subject}`));
    for (const blocker of blockers) expect(before).toContain(`end ${blocker}`);
  }
}
