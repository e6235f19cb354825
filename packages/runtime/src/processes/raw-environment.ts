import { readFileSync } from "node:fs";

/**
 * Node decodes variables as UTF-8, which damages a value that is not, such as a Latin-1 path. Linux
 * still has the bytes. Such a value is passed on in octal, and `launcher` turns it back.
 */
export function restoreRawValues(env: NodeJS.ProcessEnv): {
  launcher: string[];
  env: NodeJS.ProcessEnv;
} {
  const damaged = Object.keys(env).filter(
    (name) =>
      env[name]?.includes("\ufffd") &&
      env[name] === process.env[name] &&
      /^[A-Za-z_]\w*$/.test(name),
  );
  if (damaged.length === 0 || process.platform !== "linux") return { launcher: [], env };
  const escaped = { ...env };
  let script = "";
  for (const entry of readFileSync("/proc/self/environ", "latin1").split("\0")) {
    const name = entry.slice(0, entry.indexOf("="));
    const bytes = Buffer.from(entry.slice(name.length + 1), "latin1");
    if (!damaged.includes(name) || bytes.toString() !== env[name]) continue;
    escaped[name] = [...bytes].map((byte) => `\\${byte.toString(8)}`).join("");
    // The dot keeps the shell from dropping a final line break.
    script += `${name}=$(printf "$${name}."); ${name}=\${${name}%.}; `;
  }
  return { launcher: ["/bin/sh", "-c", `${script}exec "$@"`, "sh"], env: escaped };
}
