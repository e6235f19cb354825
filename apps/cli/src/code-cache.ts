// Compiling the bundle is over a third of a short command's time, so V8's compiled code is kept
// beside each chunk. Node 22's `module.enableCompileCache()` can replace this once Node 20 is dropped.
import {
  accessSync,
  chmodSync,
  constants,
  existsSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import { Script } from "node:vm";

/** The build ends each cacheable chunk with this and a hash of the chunk's code. */
export const cacheKeyPrefix = "\n// code cache key: ";

/** Like `require`, for a chunk in `dist` and the chunks that it requires. */
export function requireWithCodeCache(id: string): unknown {
  if (!id.startsWith("./")) return require(id);
  const file = path.join(__dirname, id);
  const loaded = require.cache[file];
  if (loaded) return loaded.exports;
  const source = readFileSync(file).toString();
  const cachedData = readOrCreateCache(file, source);
  if (!cachedData) return require(file);

  const chunk = { exports: {}, loaded: true };
  require.cache[file] = chunk as NodeJS.Module;
  const evaluate = compile(file, source, cachedData).runInThisContext();
  evaluate(chunk, chunk.exports, requireWithCodeCache, file, __dirname);
  return chunk.exports;
}

/** Undefined if the chunk is not cacheable, or has no cache and its folder is read-only. */
function readOrCreateCache(file: string, source: string): Buffer | undefined {
  const lastLine = source.slice(source.lastIndexOf("\n"));
  if (!lastLine.startsWith(cacheKeyPrefix)) return undefined;
  const key = lastLine.slice(cacheKeyPrefix.length);
  const cacheFile = `${file}.${key}-${process.arch}-${process.versions.v8}.cache`;
  try {
    if (!existsSync(cacheFile)) createCache(file, source, cacheFile);
    return readFileSync(cacheFile);
  } catch {
    return undefined;
  }
}

function createCache(file: string, source: string, cacheFile: string): void {
  accessSync(__dirname, constants.W_OK);
  // By default V8 compiles a function on its first call, which would leave most of them uncached.
  // The flag is reset before saving, because V8 rejects a cache that was saved under other flags.
  const { setFlagsFromString } = process.getBuiltinModule("node:v8");
  setFlagsFromString("--no-lazy");
  const script = compile(file, source);
  setFlagsFromString("--lazy");

  // V8 does not detect every kind of corruption, so the write is atomic.
  const temporary = `${file}.${process.pid}.cache`;
  try {
    writeFileSync(temporary, script.createCachedData(), { flush: true });
    chmodSync(temporary, statSync(file).mode & 0o644);
    renameSync(temporary, cacheFile);
  } finally {
    rmSync(temporary, { force: true });
  }
}

function compile(file: string, source: string, cachedData?: Buffer): Script {
  const wrapped = `(function (module, exports, require, __filename, __dirname) {${source}\n})`;
  return new Script(wrapped, { filename: file, cachedData });
}
