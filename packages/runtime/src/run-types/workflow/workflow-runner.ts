/**
 * The program that a workflow's module runs in. In a process of its own, a workflow has its
 * starter's folder and environment, is read afresh each time, and can be stopped in mid loop.
 * It is text so that it survives bundling.
 */
export const workflowRunner = `
const waiting = new Map();
let calls = 0;

function run(spec) {
  if (typeof spec === "string" || Array.isArray(spec)) spec = { type: "local_bash", command: spec };
  return new Promise((resolve, reject) => {
    waiting.set(++calls, { resolve, reject });
    process.send({ call: calls, spec });
  });
}

async function main({ url, args }) {
  const { default: workflow } = await import(url);
  if (typeof workflow !== "function") throw new Error("Its default export is not a function");
  const value = await workflow({ run, args });
  return { result: typeof value === "string" ? value : JSON.stringify(value) };
}

async function finish(outcome) {
  for (const stream of [process.stdout, process.stderr]) {
    await new Promise((flushed) => stream.write("", flushed));
  }
  process.send({ outcome }, () => process.exit());
}

function fail(error) {
  console.error(error?.run ? error.message : error);
  finish({ error: String(error?.message || error) });
}

process.on("uncaughtException", fail).on("disconnect", () => process.exit(1));
process.on("message", ({ call, run, error, ...workflow }) => {
  if (call === undefined) return main(workflow).then(finish, fail);
  const { resolve, reject } = waiting.get(call);
  waiting.delete(call);
  if (error) reject(Object.assign(new Error(error), { run }));
  else resolve(run);
});
`;
