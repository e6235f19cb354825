import type { Options } from "tsup";

/** How every library is built. Declarations come from `tsc`, as tsup's own fail on TypeScript 7. */
export function library(entry: Options["entry"] = ["src/index.ts"]): Options {
  return { entry, format: "esm", target: "node20", removeNodeProtocol: false, clean: true };
}
