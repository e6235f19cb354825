import { expect, test } from "vitest";
import { program } from "./program.js";

test("wrong usage exits with 2, in the JSON error shape", async () => {
  expect(await program().json(["add", "x", "--afer", "1"])).toEqual({
    exit: 2,
    error: { code: "wrong_usage", message: expect.stringContaining("Did you mean --after?") },
  });
});
