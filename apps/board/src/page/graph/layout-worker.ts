// Layout runs in a worker, so that the page answers the keyboard however long it takes.
import type { Outline } from "./drawing.js";
import { layOut } from "./layout.js";

addEventListener("message", ({ data }: MessageEvent<Outline>) => postMessage(layOut(data)));
