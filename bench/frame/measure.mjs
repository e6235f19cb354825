/** The median of some values, and the quartiles around it. */
export function summarize(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (fraction) => {
    const place = (sorted.length - 1) * fraction;
    const [below, above] = [sorted[Math.floor(place)], sorted[Math.ceil(place)]];
    return below + (above - below) * (place % 1);
  };
  return { median: at(0.5), low: at(0.25), high: at(0.75) };
}

export async function timeOnce(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/**
 * Times several pieces of work in turn, round after round, so that a change in the machine's load
 * falls on all alike. Each is given the round's number. Returns milliseconds under the same names.
 *
 * A piece for which `budgetOf(name)` gives milliseconds drops out when it has used them and had three
 * rounds. It keeps as many of its last rounds as the others do, even if they are the warm-up.
 */
export async function timeInTurn(works, { rounds, warmUp = 1, budgetOf }) {
  const times = Object.fromEntries(Object.keys(works).map((name) => [name, []]));
  const isSpent = (name) =>
    times[name].length >= 3 &&
    times[name].reduce((sum, time) => sum + time) > (budgetOf?.(name) ?? Infinity);
  for (let round = 0; round < warmUp + rounds; round++) {
    for (const [name, work] of Object.entries(works)) {
      if (!isSpent(name)) times[name].push(await timeOnce(() => work(round)));
    }
  }
  return Object.fromEntries(
    Object.entries(times).map(([name, each]) => [name, summarize(each.slice(-rounds))]),
  );
}
