import { expect, test } from "vitest";
import { duration, json, size, taskIds } from "../src/framework/values.js";

test("durations", () => {
  const written = ["500ms", "30", "1.5s", "10M", "1h30m", "1h 30m", "48h", "2d", "0"];
  expect(written.map((text) => duration(text, "--lease"))).toEqual([
    500, 30_000, 1500, 600_000, 5_400_000, 5_400_000, 172_800_000, 172_800_000, 0,
  ]);
});

test.for(["", "m", "-1s", "1h30", "1x", "1e3", "1s!", "1constructor", "9".repeat(30)])(
  "%j is no duration",
  (text) => expect(() => duration(text, "--lease")).toThrow("--lease takes a duration"),
);

test("sizes", () => {
  const written = ["100", "1kb", "5MB", "1.5 GiB", "2m"];
  expect(written.map((text) => size(text, "--max"))).toEqual([
    100,
    1024,
    5 << 20,
    3 << 29,
    2 << 20,
  ]);
  expect(() => size("5 apples", "--max")).toThrow("--max takes a size");
});

test("lists of ids", () => {
  expect(taskIds("1, #2,03,", "--after")).toEqual(["1", "2", "3"]);
  expect(() => taskIds("1,../2", "--after")).toThrow('not "../2"');
});

test("JSON is refused when a whole number in it would lose digits", () => {
  const exact = '{"a":"\\" 12345678901234567891","b":9007199254740991,"c":0.12345678901234567891}';
  expect(json(exact, "--metadata")).toEqual(JSON.parse(exact));
  expect(() => json('{"id":[12345678901234567891]}', "--metadata")).toThrow(
    'Write "12345678901234567891"',
  );
});
