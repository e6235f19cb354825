import { expect, test } from "vitest";
import { addUsage, withRetry } from "../src/index.js";

test("withRetry repeats transient errors with growing delays, until its time is up", async () => {
  let now = 0;
  const sleep = async (delayMs) => {
    now += delayMs;
  };
  const clock = { now: () => now, sleep };
  const options = { isTransient: (error) => error === "busy", timeoutMs: 5000, clock };
  const failing = (times, error) => async (failures) =>
    failures < times ? Promise.reject(error) : failures;

  await expect(withRetry(failing(1, "broken"), options)).rejects.toBe("broken");
  expect(now).toBe(0);
  expect(await withRetry(failing(5, "busy"), options)).toBe(5);
  expect(now).toBeGreaterThan(150);
  now = 0;
  await expect(withRetry(failing(100, "busy"), options)).rejects.toBe("busy");
  expect(now).toBeGreaterThanOrEqual(5000);
});

test("addUsage reports a cost only if one was reported", () => {
  const tokens = { inputTokens: 1, outputTokens: 2 };
  expect(addUsage(tokens, undefined)).toStrictEqual(tokens);
  const sum = addUsage({ ...tokens, costUsd: 0.1 }, { ...tokens, costUsd: 0.2 });
  expect(sum).toEqual({ inputTokens: 2, outputTokens: 4, costUsd: 0.3 });
});
