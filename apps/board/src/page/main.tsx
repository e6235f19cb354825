import { effect } from "@preact/signals";
import { render } from "preact";
import { App } from "./frame/app.js";
import { onKey } from "./frame/keyboard.js";
import { about, followList } from "./state/list.js";

followList();
addEventListener("keydown", onKey);
effect(() => {
  if (about.value) document.title = `${about.value.list} · tasks`;
});
document.body.replaceChildren();
render(<App />, document.body);
