export { drawGraph, type GraphOptions, graphFormats } from "./draw-graph.js";
export { type ExportOptions, exportFormats, exportTasks } from "./export-tasks.js";
export { longestChain } from "./graph/chain.js";
export type { Paint } from "./graph/terminal.js";
export { ImportError } from "./import-error.js";
export { type ImportResult, importTasks } from "./import-tasks.js";
export type { ImportInput } from "./read/input.js";
