// Drains the queue that each message names, and answers with the ids that it took.
import { openTaskList } from "@tasks/core";
import { openPostgresStore } from "@tasks/postgres";
import postgres from "postgres";

const [url, agent] = process.argv.slice(2);
const sql = postgres(url, { max: 1 });
const store = await openPostgresStore({ url, list: "drained" });
const list = await openTaskList({ store, agent });

const queues = {
  ours: {
    claim: () => list.claim(),
    complete: ({ id }) => list.complete(id),
  },
  bare: {
    async claim() {
      const [job] = await sql`
        update jobs set status = 'in_progress', owner = ${agent}
        where id = (
          select id from jobs where status = 'pending' order by id limit 1 for update skip locked
        )
        returning *`;
      return job;
    },
    complete: ({ id }) => sql`update jobs set status = 'completed' where id = ${id}`,
  },
};

process.on("message", async (name) => {
  const { claim, complete } = queues[name];
  const taken = [];
  for (let task = await claim(); task; task = await claim()) {
    await complete(task);
    taken.push(task.id);
  }
  process.send(taken);
});
process.on("disconnect", () => Promise.all([store.close(), sql.end()]));
process.send("ready");
