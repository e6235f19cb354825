import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

/** Starts a server, with the official client. `call` returns a result's text, or throws its error. */
export async function connect({ server: [command, ...args], env, home }) {
  const transport = new StdioClientTransport({ command, args, env, cwd: home, stderr: "ignore" });
  // All the servers support this handshake, so none spends time negotiating a version.
  const client = new Client(
    { name: "bench", version: "1" },
    { versionNegotiation: { mode: "legacy" } },
  );
  await client.connect(transport);
  return {
    processId: transport.pid,
    listTools: () => client.listTools(),
    close: () => client.close(),
    async call([name, input]) {
      const { content, isError } = await client.callTool({ name, arguments: input });
      const text = content.map((part) => part.text).join("\n");
      if (isError) throw new Error(`${name} failed: ${text}`);
      return text;
    },
  };
}
