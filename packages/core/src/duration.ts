const millisecondsIn: Record<string, number> = {
  ms: 1,
  s: 1000,
  sec: 1000,
  m: 60_000,
  min: 60_000,
  h: 3_600_000,
  d: 86_400_000,
};

/**
 * The milliseconds in a text such as `500ms`, `10m` or `1h30m`, or undefined if it is no duration.
 * A bare number is seconds, as for `sleep` and `timeout`.
 */
export function parseDuration(text: string): number | undefined {
  const written = text.trim().toLowerCase();
  const parts = [...written.matchAll(/(\d+(?:\.\d+)?|\.\d+) ?([a-z]*) ?/gy)];
  if (parts.length === 0 || parts.map(([all]) => all).join("") !== written) return undefined;
  const bareUnit = parts.length === 1 ? "s" : "";
  const total = parts.reduce(
    (sum, [, amount, unit]) => sum + Number(amount) * (millisecondsIn[unit || bareUnit] ?? NaN),
    0,
  );
  return Number.isSafeInteger(Math.round(total)) ? Math.round(total) : undefined;
}
