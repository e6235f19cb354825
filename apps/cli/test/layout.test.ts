import fc from "fast-check";
import { expect, test } from "vitest";
import { renderFrame } from "../src/live/render.js";
import { measureWidth, table, truncate } from "../src/terminal/layout.js";
import { program } from "./program.js";

test("CJK and emoji take two columns, and accents and colours none", () => {
  const texts = ["设计", "한글", "🚀", "👨‍👩‍👧", "🇯🇵", "e\u0301", "\x1b[1m✓ ok\x1b[22m"];
  expect(texts.map(measureWidth)).toEqual([4, 4, 2, 2, 2, 1, 4]);
  expect(
    table([
      ["设计", "a"],
      ["🚀", "b"],
      ["x", "c"],
    ]),
  ).toEqual(["设计  a", "🚀    b", "x     c"]);
});

test("a cut line fits, and splits no character or colour", () => {
  const piece = fc.constantFrom(
    "a",
    "e\u0301",
    " ",
    "设",
    "🚀",
    "👨‍👩‍👧",
    "✓",
    "\x1b[36m",
    "\x1b[39m",
  );
  const line = fc.array(piece, { maxLength: 30, size: "max" });
  fc.assert(
    fc.property(line, fc.integer({ min: 1, max: 30 }), (pieces, width) => {
      const cut = truncate(pieces.join(""), width);
      const prefixes = pieces.map((_, at) => pieces.slice(0, at + 1).join(""));
      expect(measureWidth(cut)).toBeLessThanOrEqual(width);
      expect(["", ...prefixes]).toContain(cut.split("…")[0]);
    }),
    { seed: 7, numRuns: 500 },
  );
});

async function busyList() {
  const list = await program().open({ agent: "alice" });
  await list.plan([
    { subject: "Design the schema" },
    { key: "api", subject: "Write the API", activeForm: "Writing the API" },
    { subject: "写文档和示例 🚀 for the whole of the public interface", blockedBy: ["api"] },
    ...Array.from({ length: 12 }, (_, at) => ({ subject: `Chore ${at}` })),
  ]);
  await list.complete(1);
  await list.claim(2);
  return { tasks: (await list.list()).tasks, counts: await list.counts() };
}

test("a frame keeps within any width and height", async () => {
  const snapshot = { ...(await busyList()), warnings: ["9.json cannot be read"] };
  for (let width = 1; width <= 100; width += 3) {
    for (const height of [1, 4, 9, 30]) {
      const lines = renderFrame(snapshot, { title: "设计-list", width, height });
      expect(lines.length).toBeLessThanOrEqual(height);
      expect(Math.max(...lines.map(measureWidth))).toBeLessThanOrEqual(width);
    }
  }
});

test("when space is short, a frame shows what matters now and counts the rest", async () => {
  const snapshot = await busyList();
  const at = (now: number) =>
    renderFrame(snapshot, { title: "demo", width: 80, rows: 3, now }).slice(3);
  const now = Date.now();
  expect(at(now)).toEqual([
    expect.stringMatching(/^✓ #1 Design the schema/),
    expect.stringMatching(/^[⠀-⣿] #2 Writing the API +alice · \d+s$/),
    "○ #4 Chore 0",
    "… +12 pending",
  ]);
  expect(at(now + 100)[1]?.[0]).not.toBe(at(now)[1]?.[0]);
  expect(at(now + 31_000).at(-1)).toBe("… +11 pending, 1 completed");
});

test("a folded frame is one line", async () => {
  const snapshot = { ...(await busyList()), folded: true };
  expect(renderFrame(snapshot, { title: "demo", width: 80 })).toEqual([
    "demo  ✓ All 15 tasks completed",
  ]);
});
