import { expect, test } from "vitest";
import { classifyFailure } from "../src/failure.js";

test.for([
  ["Prompt is too long", undefined, "context"],
  ["prompt is too long: 210000 tokens > 200000 maximum", 400, "context"],
  ["input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000", 400, "context"],
  ["contextWindowExceeded Codex ran out of room", undefined, "context"],
  ["Your input exceeds the context window of this model", 400, "context"],
  ["This model's maximum context length is 128000 tokens", 400, "context"],
  ["The input token count (1200000) exceeds the maximum number of tokens allowed", 400, "context"],
  ["ContextOverflowError: Session too large to compact", undefined, "context"],
  ["context deadline exceeded", undefined, undefined],
  ["Credit balance is too low", 400, "auth"],
  ["You have reached your specified API usage limits. You will regain access soon.", 400, "limit"],
  ["You have reached your specified workspace API usage limits.", 400, "limit"],
  ["usageLimitExceeded Quota exceeded. Check your plan and billing details.", undefined, "auth"],
  ["You exceeded your current quota, please check your plan and billing details.", 429, "limit"],
  ["Slow down", 429, "limit"],
  ["API Error: 529 Overloaded", undefined, "outage"],
  ["messages: text must not be empty", 400, undefined],
] as const)("%j with status %s is a failure of kind %s", ([message, status, kind]) => {
  expect(classifyFailure(message, status)?.kind).toBe(kind);
});
