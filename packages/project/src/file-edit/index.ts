export {
  type ConfigFormat,
  ConfigShapeError,
  getTableAt,
  isTable,
  setAt,
  type Table,
} from "./config-format.js";
export {
  applyChanges,
  type FileChange,
  planChange,
  readIfPresent,
  readTable,
} from "./file-change.js";
export { jsonWithComments, plainJson } from "./json-format.js";
