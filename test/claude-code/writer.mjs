// Until the stop file exists: creates a task, notes that on a contested one, and prints it.
import { existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { openTaskList } from "@tasks/core";

const [agent, contested, stopFile] = process.argv.slice(2);
const list = await openTaskList({ list: "demo", agent });
const deadline = Date.now() + 60_000;
for (let round = 0; !existsSync(stopFile) && Date.now() < deadline; round++) {
  const { id, subject } = await list.create({ subject: `${agent} ${round}` });
  await list.note(contested, `${id} ${subject}`);
  console.log(`${id} ${subject}`);
  await delay(10);
}
await list.close();
