export { type ExportOptions, exportFormats, exportTasks } from "./export/export-tasks.js";
export { drawGraph, type GraphOptions, graphFormats } from "./graph/draw-graph.js";
export { type GraphShape, longestChain, measureGraph } from "./graph/measure-graph.js";
export type { GraphTask } from "./graph/schedule.js";
export type { Paint } from "./graph/terminal.js";
export { ImportError } from "./import/import-error.js";
export { type ImportResult, type ImportTasksOptions, importTasks } from "./import/import-tasks.js";
export type { ImportInput } from "./import/input/read-input.js";
