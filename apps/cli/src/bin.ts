#!/usr/bin/env node
import { requireWithCodeCache } from "./code-cache.js";

const { main } = requireWithCodeCache("./main.js") as typeof import("./framework/main.js");
void main(process.argv.slice(2));
