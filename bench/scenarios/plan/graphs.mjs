// A graph is an array of { id, seconds, blockedBy }. Ids count from 1, and blockers come first.
// A task may also name its `plan`.
import { createHash } from "node:crypto";

export function createIndependentTasks(count, seconds) {
  return createChains(Array(count).fill(1), seconds);
}

/** One chain for each length, numbered one chain after another. */
export function createChains(lengths, seconds) {
  return lengths
    .flatMap((length) => Array.from({ length }, (_, position) => position))
    .map((position, index) => ({ id: index + 1, seconds, blockedBy: position > 0 ? [index] : [] }));
}

/** Each task has up to two earlier blockers. Most are short: the mean is a third of the way up the range. */
export function createRandomGraph(count, seed, [minSeconds, maxSeconds]) {
  let draws = 0;
  // A hash gives unrelated graphs for neighbouring seeds, which a linear generator would not.
  const random = () =>
    createHash("sha256").update(`${seed} ${count} ${draws++}`).digest().readUInt32BE() / 2 ** 32;
  const randomInteger = (below) => Math.floor(random() * below);
  return Array.from({ length: count }, (_, index) => {
    const blockers = Array.from(
      { length: index && randomInteger(3) },
      () => 1 + randomInteger(index),
    );
    const seconds = minSeconds + (maxSeconds - minSeconds) * random() ** 2;
    return {
      id: index + 1,
      seconds: Number(seconds.toFixed(2)),
      blockedBy: [...new Set(blockers)],
    };
  });
}

/** Plans that need nothing from each other, each a random graph of `size` tasks. */
export function createPlans(count, size, seed, secondsRange) {
  return Array.from({ length: count }, (_, index) =>
    createRandomGraph(size, `${seed} ${index}`, secondsRange).map(({ id, seconds, blockedBy }) => ({
      id: index * size + id,
      seconds,
      blockedBy: blockedBy.map((blocker) => index * size + blocker),
      plan: `Plan ${index + 1}`,
    })),
  ).flat();
}

/**
 * Twenty tasks of uneven length, in five levels of four. At four at a time the lower bound is 2 s,
 * and each level fills the slots exactly, which suits an orchestrator that runs level by level.
 */
export function createComparisonGraph() {
  const lengths = [0.2, 0.6, 0.3, 0.5, 0.4];
  const getId = (level, column) => level * 4 + (column % 4) + 1;
  return Array.from({ length: 20 }, (_, index) => {
    const [level, column] = [Math.floor(index / 4), index % 4];
    const blockers = [getId(level - 1, column), getId(level - 2, column + 1)];
    const seconds = lengths[(level + column) % 5];
    return { id: index + 1, seconds, blockedBy: blockers.filter((id) => id > 0) };
  });
}

/** For each task, the cost of the most costly chain that ends with it. */
function getChainCosts(graph, getCost) {
  const costs = [];
  for (const task of graph)
    costs.push(getCost(task) + Math.max(0, ...task.blockedBy.map((id) => costs[id - 1])));
  return costs;
}

/** Groups the tasks so that each group depends only on earlier groups. */
export function groupByDepth(graph) {
  const depths = getChainCosts(graph, () => 1);
  return Array.from({ length: Math.max(...depths) }, (_, level) =>
    graph.filter(({ id }) => depths[id - 1] === level + 1),
  );
}

/**
 * The longer of the longest chain, with a check for each task on it, and the agents' total time
 * divided among the slots, plus one check. `setupSeconds` is added to each agent's time.
 */
export function getLowerBoundMs(graph, { jobs, checkSeconds = 0, setupSeconds = 0 }) {
  const getSlotSeconds = ({ seconds }) => setupSeconds + seconds;
  const chain = Math.max(...getChainCosts(graph, (task) => getSlotSeconds(task) + checkSeconds));
  const total = graph.reduce((sum, task) => sum + getSlotSeconds(task), 0);
  return 1000 * Math.max(chain, total / jobs + checkSeconds);
}
