/** The median of some values, and the quartiles around it. */
export function summarize(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (fraction) => {
    const position = (sorted.length - 1) * fraction;
    const [below, above] = [sorted[Math.floor(position)], sorted[Math.ceil(position)]];
    return below + (above - below) * (position % 1);
  };
  return { median: at(0.5), low: at(0.25), high: at(0.75) };
}

export async function timeOnce(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/**
 * Times several functions in interleaved rounds, so that a change in the machine's load affects them
 * equally. Each is called with the round's number. Returns milliseconds under the same names.
 *
 * If `budgetOf(name)` returns milliseconds, that function is skipped once it has used them and run
 * three times. Its result may then include warm-up rounds.
 */
export async function timeInTurn(works, { rounds, warmUp = 1, budgetOf }) {
  const times = Object.fromEntries(Object.keys(works).map((name) => [name, []]));
  const isOverBudget = (name) =>
    times[name].length >= 3 &&
    times[name].reduce((sum, time) => sum + time) > (budgetOf?.(name) ?? Infinity);
  for (let round = 0; round < warmUp + rounds; round++) {
    for (const [name, work] of Object.entries(works)) {
      if (!isOverBudget(name)) times[name].push(await timeOnce(() => work(round)));
    }
  }
  return Object.fromEntries(
    Object.entries(times).map(([name, each]) => [name, summarize(each.slice(-rounds))]),
  );
}
