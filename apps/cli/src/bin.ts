#!/usr/bin/env node
import { main } from "./frame/main.js";

void main(process.argv.slice(2));
