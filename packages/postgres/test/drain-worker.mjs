// Claims and completes until told to stop, and reports each call once it is acknowledged.
import { openTaskList } from "@tasks/core";
import { storeFor } from "../dist/index.js";

const list = await openTaskList({ store: storeFor });
process.on("disconnect", () => list.close());
await new Promise((resolve) => process.once("message", resolve).send({ action: "ready" }));

for (let task = await list.claim({ wait: true }); task; task = await list.claim({ wait: true })) {
  process.send({ action: "claimed", id: task.id });
  if (task.metadata?.followUp) {
    const { id } = await list.create({ subject: `After ${task.id}`, blockedBy: [task.id] });
    process.send({ action: "created", id });
  }
  await list.complete(task.id, { result: list.agent });
  process.send({ action: "completed", id: task.id });
}
