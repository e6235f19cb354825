import { afterEach, expect, test, vi } from "vitest";
import { skipIfMissing } from "../src/requirements.js";

afterEach(() => vi.unstubAllEnvs());

test("a test is skipped, with the reason, only when something is missing", () => {
  vi.stubEnv("REQUIRE_ALL_TESTS", undefined);
  const skip = vi.fn();
  skipIfMissing({ skip }, undefined);
  skipIfMissing({ skip }, "there is no browser");
  expect(skip.mock.calls).toEqual([["there is no browser"]]);
});

test("it fails instead when all tests are required", () => {
  vi.stubEnv("REQUIRE_ALL_TESTS", "1");
  expect(() => skipIfMissing({ skip() {} }, "there is no browser")).toThrow("there is no browser");
});
