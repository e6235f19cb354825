export { BoardError, type BoardErrorCode } from "./server/errors.js";
export { type Board, type BoardOptions, startBoard } from "./server/start-board.js";
