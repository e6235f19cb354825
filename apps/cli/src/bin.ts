#!/usr/bin/env node
import { loadBundle } from "./launch/load-bundle.js";
import { isQuick } from "./launch/quick-commands.js";

const words = process.argv.slice(2);
const bundle = isQuick(words, process.env) ? "quick.js" : "full.js";
const { main } = loadBundle(bundle) as typeof import("./frame/main.js");
void main(words);
