import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import { nodeSize, type Point, type Size } from "./drawing.js";

const margin = 32;
const minReadableScale = 0.65;
const croppedScale = 0.8;

/** What the camera looks at: the whole drawing, and the nodes in it that must be visible. */
export interface Scene {
  size: Size;
  centre: Point;
  /** The centre and then its neighbours, most important first. */
  group: Point[];
}

/** Pans and zooms the canvas inside its viewport. */
export class Camera {
  readonly #viewport: HTMLElement;
  readonly #zoom = zoom<HTMLElement, unknown>().scaleExtent([0.05, 2]).clickDistance(4);
  readonly #resizeObserver = new ResizeObserver(() => this.#wasMovedByHand || this.#fitScene());
  #scene?: Scene;
  #wasMovedByHand = false;

  constructor(viewport: HTMLElement, canvas: HTMLElement) {
    this.#viewport = viewport;
    this.#zoom.on(
      "zoom",
      ({ transform: { x, y, k }, sourceEvent }: D3ZoomEvent<HTMLElement, unknown>) => {
        canvas.style.transform = `translate(${x}px, ${y}px) scale(${k})`;
        if (sourceEvent) this.#wasMovedByHand = true;
      },
    );
    select(viewport).call(this.#zoom).on("dblclick.zoom", null);
    this.#resizeObserver.observe(viewport);
  }

  close(): void {
    this.#resizeObserver.disconnect();
  }

  /** Shows a scene that the person asked for. Their own pan and zoom stay if it is in view. */
  show(scene: Scene): void {
    this.#scene = scene;
    if (this.#wasMovedByHand && scene.group.every((node) => this.#isVisible(node))) return;
    this.#fitScene();
  }

  /** Fits a scene that changed by itself, unless the person has panned or zoomed. */
  follow(scene: Scene): void {
    this.#scene = scene;
    if (!this.#wasMovedByHand) this.#fitScene();
  }

  /** Takes a new layout of the same scene, and keeps its centre at the same place on screen. */
  anchor(scene: Scene): void {
    const { x, y } = this.#scene?.centre ?? scene.centre;
    this.#scene = scene;
    select(this.#viewport).call(this.#zoom.translateBy, x - scene.centre.x, y - scene.centre.y);
  }

  zoomBy(factor: number): void {
    this.#wasMovedByHand = true;
    select(this.#viewport).call(this.#zoom.scaleBy, factor);
  }

  fitAll(): void {
    if (!this.#scene) return;
    const { size } = this.#scene;
    const scale = this.#getScaleToFit(size);
    this.#wasMovedByHand = scale < minReadableScale;
    this.#lookAt({ x: size.width / 2, y: size.height / 2 }, scale);
  }

  /** Pans to a node if any of it is outside the viewport. */
  reveal(node: Point): void {
    if (!this.#isVisible(node)) this.#lookAt(node, zoomTransform(this.#viewport).k);
  }

  /** Shows the whole drawing if its text would be readable, and otherwise what fits of the centre's group. */
  #fitScene(): void {
    if (!this.#scene) return;
    const { size, centre, group } = this.#scene;
    const shown = [centre];
    for (const node of group) {
      if (this.#getScaleToFit(getBounds([...shown, node])) < minReadableScale) break;
      shown.push(node);
    }
    const bounds = getBounds(shown);
    const wholeScale = this.#getScaleToFit(size);
    const scale =
      wholeScale >= minReadableScale
        ? wholeScale
        : Math.min(croppedScale, this.#getScaleToFit(bounds));
    // Clamping keeps the viewport from showing empty space beyond the drawing's edges.
    const clamp = (wanted: number, length: number, available: number): number => {
      const half = (available / 2 - margin) / scale;
      return length <= 2 * half ? length / 2 : Math.min(Math.max(wanted, half), length - half);
    };
    const x = clamp(bounds.x, size.width, this.#viewport.clientWidth);
    const y = clamp(bounds.y, size.height, this.#viewport.clientHeight);
    this.#lookAt({ x, y }, scale);
  }

  #isVisible(node: Point): boolean {
    const transform = zoomTransform(this.#viewport);
    const [x, y] = transform.apply([node.x, node.y]);
    const isInside = (at: number, length: number, available: number): boolean =>
      Math.abs(at - available / 2) + (length * transform.k) / 2 <= available / 2;
    const { clientWidth, clientHeight } = this.#viewport;
    return isInside(x, nodeSize.width, clientWidth) && isInside(y, nodeSize.height, clientHeight);
  }

  #getScaleToFit({ width, height }: Size): number {
    const { clientWidth, clientHeight } = this.#viewport;
    return Math.min(1, (clientWidth - 2 * margin) / width, (clientHeight - 2 * margin) / height);
  }

  #lookAt({ x, y }: Point, scale: number): void {
    const { clientWidth, clientHeight } = this.#viewport;
    if (clientWidth === 0) return;
    const transform = zoomIdentity
      .translate(clientWidth / 2, clientHeight / 2)
      .scale(scale)
      .translate(-x, -y);
    select(this.#viewport).call(this.#zoom.transform, transform);
  }
}

/** The centre and the size of the box around some nodes. */
function getBounds(nodes: Point[]): Point & Size {
  const [xs, ys] = [nodes.map(({ x }) => x), nodes.map(({ y }) => y)];
  const [left, right] = [Math.min(...xs), Math.max(...xs)];
  const [top, bottom] = [Math.min(...ys), Math.max(...ys)];
  return {
    x: (left + right) / 2,
    y: (top + bottom) / 2,
    width: right - left + nodeSize.width,
    height: bottom - top + nodeSize.height,
  };
}
