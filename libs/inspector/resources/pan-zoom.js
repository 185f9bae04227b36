const MIN_SCALE = 0.04;
const MAX_SCALE = 2;
const MARGIN = 12;
const DRAG_PIXELS = 5;
const REST_MS = 600;

/** Moves a canvas within its frame, by drag, wheel and pinch. It only sets a transform, so nothing is drawn again. */
export class PanZoom {
  x = 0;
  y = 0;
  scale = 1;
  /** Whether the viewer has moved the canvas since the last fit. */
  wasMoved = false;
  /** @type {Map<number, { x: number, y: number }>} */
  #pointers = new Map();
  #dragged = 0;
  #resting = 0;

  /** @param {HTMLElement} frame @param {HTMLElement} canvas */
  constructor(frame, canvas) {
    this.frame = frame;
    this.canvas = canvas;
    frame.addEventListener('wheel', (event) => this.#onWheel(event), { passive: false });
    frame.addEventListener('pointerdown', (event) => {
      if (event.isPrimary) this.#pointers.clear();
      this.#dragged = 0;
      this.#pointers.set(event.pointerId, this.#pointOf(event));
    });
    frame.addEventListener('pointermove', (event) => this.#onMove(event));
    frame.addEventListener('pointerup', ({ pointerId }) => this.#pointers.delete(pointerId));
  }

  /** Fits the whole canvas into the frame, unless that needs a scale below `minScale`. */
  fit(minScale = 0) {
    const { clientWidth, clientHeight } = this.frame;
    const { offsetWidth, offsetHeight } = this.canvas;
    const scale = Math.min(1.1, (clientWidth - MARGIN) / offsetWidth, (clientHeight - MARGIN) / offsetHeight);
    if (scale < minScale) return;
    this.scale = scale;
    this.x = (clientWidth - offsetWidth * this.scale) / 2;
    this.y = (clientHeight - offsetHeight * this.scale) / 2;
    this.move(0, 0);
    this.wasMoved = false;
  }

  /** @param {number} dx @param {number} dy */
  move(dx, dy) {
    this.wasMoved = true;
    // On a layer of its own the canvas moves without being repainted, but its text is sharp only once that layer is
    // dropped.
    if (dx || dy) this.canvas.style.willChange = 'transform';
    clearTimeout(this.#resting);
    this.#resting = setTimeout(() => (this.canvas.style.willChange = ''), REST_MS);
    this.canvas.style.transform = `translate(${(this.x += dx)}px, ${(this.y += dy)}px) scale(${this.scale})`;
  }

  /** @param {number} factor */
  zoom(factor, { x, y } = { x: this.frame.clientWidth / 2, y: this.frame.clientHeight / 2 }) {
    const change = Math.min(MAX_SCALE, Math.max(MIN_SCALE, this.scale * factor)) / this.scale;
    this.scale *= change;
    this.move((x - this.x) * (1 - change), (y - this.y) * (1 - change));
  }

  /** Brings a step into the frame, at a size that can be read. @param {Element} step */
  reveal(step) {
    const isTiny = this.scale < 0.45;
    if (isTiny) this.zoom(0.8 / this.scale);
    const [outer, inner] = [this.frame.getBoundingClientRect(), step.getBoundingClientRect()];
    const isInside =
      inner.left >= outer.left && inner.right <= outer.right && inner.top >= outer.top && inner.bottom <= outer.bottom;
    if (isInside && !isTiny) return;
    this.move(
      (outer.left + outer.right - inner.left - inner.right) / 2,
      (outer.top + outer.bottom - inner.top - inner.bottom) / 2,
    );
  }

  /** @param {WheelEvent} event */
  #onWheel(event) {
    event.preventDefault();
    // A trackpad's pinch comes as a wheel with Ctrl.
    if (event.ctrlKey || event.metaKey)
      this.zoom(Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 100), this.#pointOf(event));
    else this.move(-event.deltaX, -event.deltaY);
  }

  /** @param {PointerEvent} event */
  #onMove(event) {
    const [last, point] = [this.#pointers.get(event.pointerId), this.#pointOf(event)];
    if (!last || event.buttons === 0) return;
    const other = [...this.#pointers.values()].find((each) => each !== last);
    this.#pointers.set(event.pointerId, point);
    this.#dragged += distance(point, last);
    if (this.#dragged < DRAG_PIXELS) return;
    // The capture also keeps the drag's end from being a click on a step.
    this.frame.setPointerCapture(event.pointerId);
    if (other) this.zoom(distance(point, other) / (distance(last, other) || 1), other);
    else this.move(point.x - last.x, point.y - last.y);
  }

  /** @param {MouseEvent} event */
  #pointOf({ clientX, clientY }) {
    const { left, top } = this.frame.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }
}

/** @typedef {{ x: number, y: number }} Point */
const distance = (/** @type {Point} */ a, /** @type {Point} */ b) => Math.hypot(a.x - b.x, a.y - b.y);
