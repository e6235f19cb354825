import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import { nodeSize, type Point, type Size } from "./drawing.js";

const margin = 32;
const leastReadableScale = 0.58;
const scaleWhenCropped = 0.8;

/**
 * Pans and zooms a sheet inside its frame. It keeps the drawing framed as that and the window
 * change, until the reader moves it. From then on it moves only to show a task that they choose.
 */
export class Camera {
  readonly #frame: HTMLElement;
  readonly #zoom = zoom<HTMLElement, unknown>().scaleExtent([0.05, 2]).clickDistance(4);
  readonly #resizing = new ResizeObserver(() => this.#isSteered || this.#frameSheet());
  #sheet: Size = nodeSize;
  #middle: Point = { x: 0, y: 0 };
  #isSteered = false;

  constructor(frame: HTMLElement, sheet: HTMLElement) {
    this.#frame = frame;
    this.#zoom.on(
      "zoom",
      ({ transform: { x, y, k }, sourceEvent }: D3ZoomEvent<HTMLElement, unknown>) => {
        sheet.style.transform = `translate(${x}px, ${y}px) scale(${k})`;
        if (sourceEvent) this.#isSteered = true;
      },
    );
    select(frame).call(this.#zoom).on("dblclick.zoom", null);
    this.#resizing.observe(frame);
  }

  close(): void {
    this.#resizing.disconnect();
  }

  /** `middle` is the node to keep in sight, which the reader may have chosen. */
  show(sheet: Size, middle: Point, isChosen: boolean): void {
    [this.#sheet, this.#middle] = [sheet, middle];
    if (!this.#isSteered) this.#frameSheet();
    else if (isChosen) this.reveal(middle);
  }

  zoomBy(factor: number): void {
    this.#isSteered = true;
    select(this.#frame).call(this.#zoom.scaleBy, factor);
  }

  fit(): void {
    const { width, height } = this.#sheet;
    this.#isSteered = this.#scaleToFit() < leastReadableScale;
    this.#look({ x: width / 2, y: height / 2 }, this.#scaleToFit());
  }

  /** Shows the whole sheet if its text could still be read, and else the part around its middle. */
  #frameSheet(): void {
    const fitting = this.#scaleToFit();
    const scale = fitting >= leastReadableScale ? fitting : scaleWhenCropped;
    const within = (wanted: number, length: number, room: number): number => {
      const half = (room / 2 - margin) / scale;
      return length <= 2 * half ? length / 2 : Math.min(Math.max(wanted, half), length - half);
    };
    const x = within(this.#middle.x, this.#sheet.width, this.#frame.clientWidth);
    const y = within(this.#middle.y, this.#sheet.height, this.#frame.clientHeight);
    this.#look({ x, y }, scale);
  }

  /** Brings a node into the frame, if any of it is outside. */
  reveal(node: Point): void {
    const transform = zoomTransform(this.#frame);
    const [x, y] = transform.apply([node.x, node.y]);
    const isInside = (at: number, length: number, room: number): boolean =>
      Math.abs(at - room / 2) + (length * transform.k) / 2 <= room / 2;
    const { clientWidth, clientHeight } = this.#frame;
    if (isInside(x, nodeSize.width, clientWidth) && isInside(y, nodeSize.height, clientHeight))
      return;
    this.#look(node, transform.k);
  }

  #scaleToFit(): number {
    const { width, height } = this.#sheet;
    const { clientWidth, clientHeight } = this.#frame;
    return Math.min(1, (clientWidth - 2 * margin) / width, (clientHeight - 2 * margin) / height);
  }

  #look({ x, y }: Point, scale: number): void {
    const { clientWidth, clientHeight } = this.#frame;
    if (clientWidth === 0) return;
    const transform = zoomIdentity
      .translate(clientWidth / 2, clientHeight / 2)
      .scale(scale)
      .translate(-x, -y);
    select(this.#frame).call(this.#zoom.transform, transform);
  }
}
