import path from "node:path";
import { describe, expect, inject, test } from "vitest";
import { packages, tool } from "./packages.js";
import { Project } from "./project.js";

/** For each package that bundles others' code, some of the licences that it must include. */
const bundled: Record<string, string[]> = {
  "@tasks/core": ["zod"],
  "@tasks/board": ["preact"],
  "@tasks/mcp": ["modelcontextprotocol-server", "proper-lockfile"],
  "@tasks/cli": ["ajv", "preact", "modelcontextprotocol-server", "proper-lockfile"],
};

test("the packages share one version", () => {
  expect(new Set(packages.map(({ version }) => version)).size).toBe(1);
});

describe.concurrent.for(packages)("$name", ({ name, tarball }) => {
  const file = path.join(inject("tarballs"), tarball);

  test("passes publint and attw", async (context) => {
    const project = new Project(context);
    await project.run(tool("publint", import.meta.dirname), "run", "--strict", file);
    const options = ["--profile", "esm-only", "--no-definitely-typed"];
    await project.run(tool("attw", import.meta.dirname), file, ...options);
  });

  test("holds its licences, and no code compiled for one Node", async (context) => {
    const files = await new Project(context).run("tar", "-tf", file);
    expect(files).toContain("package/LICENSE\n");
    expect(files).toContain("package/README.md\n");
    for (const other of bundled[name] ?? []) expect(files).toContain(`-licenses/${other}-`);
    expect(files).not.toContain(".cache\n");
  });
});
