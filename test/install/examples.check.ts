import { readFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { packages, root } from "./packages.js";
import { Project } from "./project.js";

const pages = packages
  .filter(({ name }) => name !== "@tasks/cli")
  .map(({ folder }) => path.relative(root, path.join(folder, "README.md")));

test.concurrent.for(pages)("the first example of %s runs", async (page, context) => {
  const text = readFileSync(path.join(root, page), "utf8");
  const [, example = ""] = /^```js\n(.*?)^```$/ms.exec(text) ?? [];
  const [, names = ""] = /^npm install (.+)$/m.exec(text) ?? [];
  const project = new Project(context);
  await project.install(...names.split(" "));
  project.write("example.js", example);
  expect(await project.run("node", "example.js")).not.toBe("");
});

test.concurrent("the first example of apps/cli/README.md runs", async (context) => {
  const text = readFileSync(path.join(root, "apps/cli/README.md"), "utf8");
  const [, install = "", commands = ""] =
    /^```sh\nnpm install (.*?)\n(.*?)^```$/ms.exec(text) ?? [];
  const project = new Project(context);
  await project.install(...install.split(" "));
  expect(await project.run("sh", "-ec", commands)).not.toBe("");
});
