import { readFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { program } from "./program.js";
import { terminal } from "./terminal.js";

const restored = "cursor=1 alternate=0 wrap=1";

async function planned() {
  const tasks = program();
  const list = await tasks.open({ agent: "alice" });
  await list.plan([
    { key: "api", subject: "Write the API", activeForm: "Writing the API" },
    { subject: "写文档和示例 🚀 for the whole public interface", blockedBy: ["api"] },
  ]);
  return { tasks, list };
}

test("piped, it prints plain lines for each change, and can leave when all is done", async () => {
  const { tasks, list } = await planned();
  const { output, ended } = tasks.start(["watch", "--until-done"]);
  const printed = (text: string) => expect.poll(() => output.stdout).toContain(text);
  await printed("0/2 done");
  await list.claim(1);
  await printed("alice");
  await list.delete(2);
  await printed("removed");
  await list.complete(1);
  expect((await ended).stdout.split("\n")).toEqual([
    "#1 [ready] Write the API",
    "#2 [blocked] 写文档和示例 🚀 for the whole public interface · blocked by #1",
    "demo: 0/2 done · 1 ready · 1 blocked",
    "#1 [in progress] Write the API · Writing the API · alice",
    "demo: 0/2 done · 1 in progress · 1 blocked",
    "#2 [removed]",
    "demo: 0/1 done · 1 in progress",
    "#1 [completed] Write the API · alice",
    "demo: 1/1 done",
    "",
  ]);
});

test("it follows a list that does not exist yet, and ends when its reader has gone", async () => {
  const tasks = program();
  const { child, output, ended } = tasks.start(["watch"]);
  await expect.poll(() => output.stdout).toContain("0/0 done");
  await tasks.run(["add", "One"]);
  await expect.poll(() => output.stdout).toContain("#1 [ready] One");
  child.stdout.destroy();
  await tasks.run(["add", "Two"]);
  expect(await ended).toMatchObject({ code: 0, stderr: "" });
});

test("on a terminal it follows changes and fits 80 columns, then 40", async (context) => {
  const { tasks, list } = await planned();
  const { type, screen, resize } = terminal(context, tasks);
  type("tasks watch", "Enter");
  await expect.poll(screen).toContain("○ #1 Write the API");
  await list.claim(1);
  await expect
    .poll(screen)
    .toMatch(/[⠀-⣿] #1 Writing the API +alice · \d+s\n.*interface {2}blocked by #1$/);
  resize(40, 12);
  await expect
    .poll(() => screen().replace(/[⠀-⣿]/, "*").split("\n"))
    .toEqual([
      "demo  ▒▒▒▒▒▒▒▒▒▒▒▒░░░░░░░░░░░░  0/2 done",
      "1 in progress · 1 blocked",
      "",
      "* #1 Writing the API       alice",
      "◌ #2 写文档和示例 🚀 for…  blocked by #1",
    ]);
});

test.for(["q", "C-c", "C-z", "SIGTERM", "SIGHUP", "SIGQUIT"])(
  "%s gives the terminal back",
  async (how, context) => {
    const { tasks } = await planned();
    const { type, screen, modes } = terminal(context, tasks);
    type('PS1="ready> "; tasks watch', "Enter");
    await expect.poll(screen).toContain("0/2 done");
    expect(modes()).toMatch(/^cursor=0 alternate=1/);
    if (how.startsWith("SIG"))
      process.kill(Number(readFileSync(path.join(tasks.home, "pid"), "utf8")), how);
    else type(how);
    await expect.poll(screen).toMatch(/ready>$/);
    expect(modes()).toBe(restored);
    type("stty -a", "Enter");
    await expect.poll(screen).toMatch(/ icanon .* echo /s);
    if (how !== "C-z") return;
    type("fg", "Enter");
    await expect.poll(screen).toMatch(/^demo .*0\/2 done/);
    type("q");
    await expect.poll(modes).toBe(restored);
  },
);

test("a terminal gets colour, unless NO_COLOR is set", async (context) => {
  const { tasks } = await planned();
  const { type, screen, colouredScreen } = terminal(context, tasks);
  type("NO_COLOR=1 tasks list", "Enter");
  await expect.poll(screen).toContain("blocked by #1");
  expect(colouredScreen()).not.toContain("\x1b[");
  type("tasks list", "Enter");
  await expect.poll(colouredScreen).toContain("\x1b[34m○ ready");
});
