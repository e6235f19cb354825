// One change of each kind, each on the list that `prepare` makes.
export async function prepare(list) {
  await list.plan([
    { key: "archived", subject: "Archived" },
    { key: "done", subject: "Done", blockedBy: ["archived"] },
    { key: "open", subject: "Open", blockedBy: ["archived", "done"] },
    { subject: "Last", blockedBy: ["open"] },
  ]);
  await list.complete(1);
  await list.archive();
  await list.complete(2);
}

export const changes = {
  create: (list) => list.create({ subject: "New" }),
  complete: (list) => list.complete(3, { result: "Finished", note: "A note" }),
  edge: (list) => list.update(4, { addBlockedBy: [2] }),
  plan: (list) =>
    list.plan([
      { key: "a", subject: "A", blockedBy: [4] },
      { subject: "B", blockedBy: ["a"] },
    ]),
  delete: (list) => list.delete(4, { purge: true }),
  archive: (list) => list.archive(),
  restore: (list) => list.restore(1),
};
