const maxBatchBytes = 2 * 2 ** 20;
const maxBatchRows = 2000;

/** Splits rows into ranges of indexes that are each small enough to fetch at once. */
export function* splitBySize(sizes: number[]): Generator<[start: number, end: number]> {
  let [start, bytes] = [0, 0];
  for (const [at, size] of sizes.entries()) {
    const end = at + 1;
    bytes += size;
    if (bytes < maxBatchBytes && end - start < maxBatchRows && end < sizes.length) continue;
    yield [start, end];
    [start, bytes] = [end, 0];
  }
}
