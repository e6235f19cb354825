import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { expect, type TestContext, test } from "vitest";
import { agents, expectEachOnceAndInOrder, plan } from "./main-job.js";
import { packages, tool } from "./packages.js";
import { Project } from "./project.js";

/** Type-checks and compiles `source` as `main.js`, with `name` as the only direct dependency. */
async function compiledWith(context: TestContext, name: string, source: string): Promise<Project> {
  const project = new Project(context);
  await project.install(name);
  project.write("main.ts", source);
  const compilerOptions = { strict: true, module: "nodenext", target: "es2023", types: [] };
  project.write("tsconfig.json", JSON.stringify({ compilerOptions, files: ["main.ts"] }));
  await project.run(tool("tsc"), "--skipLibCheck", "false");
  return project;
}

function program(name: string): string {
  return readFileSync(new URL(`programs/${name}.ts`, import.meta.url), "utf8");
}

/** Evaluates an expression in a new process, in which `main` is the compiled program. */
async function evaluate(project: Project, expression: string): Promise<unknown> {
  const code = `import fs from "node:fs"; import * as main from "./main.js";
    console.log(JSON.stringify(await ${expression} ?? null));`;
  return JSON.parse(await project.run("node", "--input-type=module", "--eval", code));
}

function installedAmong({ folder }: Project, names: string[]): string[] {
  return names.filter((name) => existsSync(path.join(folder, "node_modules", name)));
}

test.concurrent("several processes finish a plan with @tasks/core alone", async (context) => {
  const project = await compiledWith(context, "@tasks/core", program("core"));
  expect(installedAmong(project, ["@tasks/core", "vitest", "@types/node"])).toEqual([
    "@tasks/core",
  ]);
  await evaluate(project, `main.addPlan(${JSON.stringify(plan)})`);
  const record = "(line) => fs.appendFileSync('journal', line + '\\n')";
  await Promise.all(agents.map((agent) => evaluate(project, `main.drain("${agent}", ${record})`)));
  expectEachOnceAndInOrder(project);
});

test.concurrent("@tasks/runtime alone runs a plan, without its optional SDKs", async (context) => {
  const project = await compiledWith(context, "@tasks/runtime", program("runtime"));
  const sdks = ["@a2a-js", "@agentclientprotocol", "@modelcontextprotocol"];
  expect(installedAmong(project, ["@tasks/runtime", ...sdks])).toEqual(["@tasks/runtime"]);
  const statuses = await evaluate(project, `main.runPlan(${JSON.stringify(plan)})`);
  expect(statuses).toEqual(Object.keys(plan).map(() => "completed"));
  expectEachOnceAndInOrder(project);
});

test.concurrent("@tasks/agents alone runs a turn, without the ACP SDK", async (context) => {
  const project = await compiledWith(context, "@tasks/agents", program("agents"));
  expect(installedAmong(project, ["@tasks/runtime", "@agentclientprotocol"])).toEqual([]);
  expect(await evaluate(project, 'main.ask("Done")')).toBe("Done");
});

test.concurrent("@tasks/todo-v1 alone keeps a plan as a checklist", async (context) => {
  const project = await compiledWith(context, "@tasks/todo-v1", program("todo-v1"));
  const subjects = Object.keys(plan);
  expect(await evaluate(project, `main.tickOff(${JSON.stringify(subjects)})`)).toEqual(subjects);
});

const covered = /\/(agents|core|runtime|todo-v1|cli)$/;
test.concurrent.for(packages.map(({ name }) => name).filter((name) => !covered.test(name)))(
  "%s type-checks and loads with nothing but what it declares",
  async (name, context) => {
    const project = await compiledWith(context, name, `export * from "${name}";`);
    expect(await evaluate(project, "Object.keys(main).length")).toBeGreaterThan(0);
  },
);
