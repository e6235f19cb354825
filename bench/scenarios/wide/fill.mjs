// Usage: fill.mjs SHAPE COUNT
import { openTaskList } from "@tasks/core";
import { metered } from "./meter.mjs";
import { shapes } from "./shapes.mjs";

const [shape, count] = process.argv.slice(2);
const list = await openTaskList({ oneShot: true });
await metered("filling the list", () => shapes[shape].fill(list, Number(count)));
await list.close();
