export { type Command, formatCommand, toArgv } from "./command.js";
export { describeError, getErrorCode, importOptionalPeer } from "./errors.js";
export { followJsonProcess, type JsonProcess, type PipedProcess } from "./json-process.js";
export { clip, lastLines, oneLine, plainText } from "./text.js";
export { handshakeTimeoutMs, maxTimerMs, settlesWithin } from "./time.js";
