// Loaded into the worker with --require. At exit it writes what it measured to ~/probe.json.
const { subscribe } = require("node:diagnostics_channel");
const { writeFileSync } = require("node:fs");
const path = require("node:path");

const commands = [];
const memory = [];

// Memory is measured only under --expose-gc, so that the probe itself does not grow in that case.
if (globalThis.gc) {
  const sample = () => {
    globalThis.gc();
    const { heapUsed, external, rss } = process.memoryUsage();
    memory.push({ at: Date.now(), live: heapUsed + external, rss });
  };
  sample();
  setInterval(sample, 1000).unref();
} else {
  subscribe("child_process", ({ process: child }) => {
    const start = performance.now();
    child.once("exit", () => {
      const isValue = (index) => ["-c", "-C"].includes(child.spawnargs[index - 1]);
      const [program, subcommand] = child.spawnargs.filter(
        (word, index) => !word.startsWith("-") && !isValue(index),
      );
      const name = program === "git" ? `git ${subcommand}` : path.basename(program);
      commands.push({ name, start, end: performance.now() });
    });
  });
}

process.on("exit", () => {
  const { user, system } = process.cpuUsage();
  const cpuMs = (user + system) / 1000;
  const file = path.join(process.env.HOME, "probe.json");
  writeFileSync(file, JSON.stringify({ commands, memory, cpuMs }));
});
