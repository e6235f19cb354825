// Layout runs in a worker, so that the page stays responsive however long it takes.
import type { LayoutInput } from "./drawing.js";
import { layOut } from "./layout.js";

addEventListener("message", ({ data }: MessageEvent<LayoutInput>) => postMessage(layOut(data)));
