import { expect, test } from "vitest";
import { program } from "./program.js";

test("export writes a list that is larger than its heap", async () => {
  const { open, run } = program();
  const list = await open();
  const description = `é${"x".repeat(900_000)}`;
  await list.plan(Array.from({ length: 80 }, (_, at) => ({ subject: `Task ${at}`, description })));
  const { code, stdout } = await run(["export"], {
    env: { NODE_OPTIONS: "--max-old-space-size=48" },
  });
  expect(code).toBe(0);
  const [header, ...records] = stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(header).toMatchObject({ tasks: 80, history: records.length - 80 });
  expect(records.filter(({ task }) => task?.description === description)).toHaveLength(80);
});
