#!/usr/bin/env node
import { loadBundle } from "./launch/load-bundle.js";
import { isQuick, runCommands } from "./launch/quick-commands.js";

const words = process.argv.slice(2);
const quick = isQuick(words, process.env);
const { main } = loadBundle(quick ? "quick.js" : "full.js") as typeof import("./framework/main.js");
void main(words).then(() => {
  // Its output is written and its list closed. A natural exit would first take the heap apart.
  if (quick || runCommands.has(words[0] ?? "")) process.exit();
});
