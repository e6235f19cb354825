// Claims a task and says which. With `stay` it then waits to be killed; else it just has no more to do.
import { openTaskList } from "@tasks/core";
import { storeFor } from "../dist/index.js";

const list = await openTaskList({ store: storeFor });
list.subscribe(() => {});
console.log((await list.claim()).id);
if (process.argv[2] === "stay") setInterval(() => {}, 1000);
