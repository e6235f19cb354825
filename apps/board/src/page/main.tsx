import { effect } from "@preact/signals";
import { render } from "preact";
import { App } from "./layout/app.js";
import { handleShortcut } from "./layout/keyboard.js";
import { isLive } from "./state/connection.js";
import { about, startSync } from "./state/list.js";
import { resumeDrafts } from "./task/task-drafts.js";

startSync();
resumeDrafts();
addEventListener("keydown", handleShortcut);
effect(() => {
  if (about.value) document.title = `${about.value.list} · tasks`;
});
effect(() => void document.body.classList.toggle("live", isLive.value));
document.body.replaceChildren();
render(<App />, document.body);
