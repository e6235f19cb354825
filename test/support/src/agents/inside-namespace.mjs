// Runs inside the namespace: leads a loopback port to the mock API's socket, runs the main
// command, and runs the shell steps that the test sends.
import { spawn } from "node:child_process";
import { once } from "node:events";
import net from "node:net";
import os from "node:os";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";

const [port, apiSocket, program, ...programArguments] = process.argv.slice(2);

if (Object.keys(os.networkInterfaces()).some((name) => name !== "lo")) {
  throw new Error("Refusing to run with a network other than loopback");
}

const bridge = net.createServer((client) => {
  pipeline(client, net.connect(apiSocket), client, () => client.destroy());
});
await once(bridge.listen(Number(port), "127.0.0.1"), "listening");

// Without this, a test process that was killed would leave the namespace running.
process.on("disconnect", () => process.exit(1));

process.on("message", async ({ id, command }) => {
  const step = spawn("sh", ["-c", `exec 2>&1\n${command}`], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  const [output, [exitCode]] = await Promise.all([text(step.stdout), once(step, "close")]);
  process.send({ id, output, exitCode });
});

const [code, signal] = await once(spawn(program, programArguments, { stdio: "inherit" }), "exit");
process.exit(code ?? 128 + os.constants.signals[signal]);
