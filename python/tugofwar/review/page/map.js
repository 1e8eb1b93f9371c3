// The map of all rows: its view, its mouse and its keys.

import { nameOf } from "./classes.js";
import { $ } from "./dom.js";
import { GIVEN, paint } from "./paint.js";

const LEGEND = "paler is less sure · □ given · ◯ this row · Shift+drag selects";
const LASSO_HELP = "Space adds a corner · Enter selects · Esc cancels";
// These are judgements. Lengths are in CSS pixels, and a move shorter than DRAG is still a click.
const FILL = 0.94; // The share of the frame that the whole map takes.
const [MAX_ZOOM, KEY_ZOOM, WHEEL_PER_ZOOM] = [200, 1.5, 400];
const [STEP, FINE_STEP, DRAG] = [14, 2, 4];
const MAX_CORNERS = 400; // A longer lasso is thinned out, to stay within the server's limit.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class RowMap {
  // `select(corners)` gets a lasso, in the unit square.
  constructor(open, select) {
    Object.assign(this, { open, select, lasso: [], canvas: $("map"), points: null, classes: null, confidence: null });
    Object.assign(this, { zoom: 1, center: [0.5, 0.5], cursor: null, current: null, listed: -1 });
    this.layer = document.createElement("canvas"); // It keeps the painted rows while only the cursor moves.
    new ResizeObserver(() => this.redraw()).observe(this.canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
    this.#listen();
  }

  setPoints(buffer) {
    this.points = Float32Array.from(new Uint16Array(buffer), (value) => value / 0xffff);
    $("map-note").textContent = LEGEND;
    this.redraw();
  }

  // After an add, the points and the colours come anew, and must not be painted with the old.
  clear() {
    Object.assign(this, { points: null, classes: null, confidence: null });
  }

  setColors({ classes, confidence }, steps) {
    this.classes = new Int32Array(fromBase64(classes).buffer);
    Object.assign(this, { confidence: fromBase64(confidence), steps });
    this.redraw();
  }

  setListed(number) {
    this.listed = number;
    this.redraw();
  }

  setCurrent(row) {
    this.current = row;
    this.#schedule();
  }

  redraw() {
    this.isPainted = false;
    this.#schedule();
  }

  // A point of the unit square lies at `left + scale * x` and `top + scale * y`, in CSS pixels.
  get view() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const scale = FILL * Math.min(width, height) * this.zoom;
    return { width, height, scale, left: width / 2 - scale * this.center[0], top: height / 2 - scale * this.center[1] };
  }

  #toPixels([x, y]) {
    const { scale, left, top } = this.view;
    return [left + scale * x, top + scale * y];
  }

  #fromPixels([x, y]) {
    const { scale, left, top } = this.view;
    return [(x - left) / scale, (y - top) / scale];
  }

  #addCorner(point) {
    this.lasso.push(this.#fromPixels(point));
    if (this.lasso.length > MAX_CORNERS) this.lasso = this.lasso.filter((_, place) => place % 2 === 0);
    this.#schedule();
  }

  #endLasso(isKept) {
    const corners = this.lasso.splice(0);
    this.#schedule();
    if (isKept && corners.length > 2) this.select(corners);
  }

  #schedule() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      if (this.points && this.canvas.clientWidth && this.canvas.clientHeight) this.#draw();
    });
  }

  #draw() {
    const style = getComputedStyle(this.canvas);
    if (!this.isPainted) paint(this.layer, this, style);
    this.isPainted = true;
    Object.assign(this.canvas, { width: this.layer.width, height: this.layer.height });
    const pen = this.canvas.getContext("2d");
    pen.drawImage(this.layer, 0, 0);
    pen.scale(devicePixelRatio, devicePixelRatio);
    if (this.current !== null) pen.arc(...this.#toPixels(this.points.subarray(2 * this.current)), 8, 0, 2 * Math.PI);
    const corners = this.lasso.map((corner) => this.#toPixels(corner));
    if (corners.length) pen.moveTo(...corners[0]);
    for (const corner of [...corners, ...(corners.length && this.cursor ? [this.cursor] : [])]) pen.lineTo(...corner);
    if (corners.length) pen.closePath();
    if (this.cursor) {
      const [x, y] = this.cursor;
      pen.moveTo(x - 10, y), pen.lineTo(x + 10, y), pen.moveTo(x, y - 10), pen.lineTo(x, y + 10);
    }
    for (const [color, width] of [[style.backgroundColor, 5], [style.color, 2]]) {
      Object.assign(pen, { strokeStyle: color, lineWidth: width }).stroke();
    }
    this.canvas.dataset.steps = this.steps ?? "";
  }

  #nearest(point) {
    const [[across, down], { points }] = [this.#fromPixels(point), this];
    let [best, least] = [0, Infinity];
    for (let row = 0; row < points.length / 2; row++) {
      const gap = (points[2 * row] - across) ** 2 + (points[2 * row + 1] - down) ** 2;
      if (gap < least) [best, least] = [row, gap];
    }
    return best;
  }

  #describe(point) {
    const row = this.#nearest(point);
    const [name, percent] = [nameOf(this.classes?.[row]), this.confidence?.[row]];
    $("map-note").textContent = name === null ? "no guess" : `${name}, ${percent === GIVEN ? "given" : `${Math.min(percent, 99)}%`}`;
  }

  #pan(across, down) {
    const { scale } = this.view;
    this.center = [this.center[0] + across / scale, this.center[1] + down / scale].map((x) => Math.max(0, Math.min(x, 1)));
    this.redraw();
  }

  #zoomAt([x, y], factor) {
    const [zoom, { width, height }] = [Math.max(1, Math.min(this.zoom * factor, MAX_ZOOM)), this.view];
    const growth = zoom / this.zoom - 1;
    this.zoom = zoom;
    if (zoom === 1) this.center = [0.5, 0.5];
    this.#pan(...(zoom === 1 ? [0, 0] : [growth * (x - width / 2), growth * (y - height / 2)]));
  }

  #press(event) {
    const { width, height } = this.view;
    const [step, factor] = [ARROWS[event.key], { "+": KEY_ZOOM, "=": KEY_ZOOM, "-": 1 / KEY_ZOOM }[event.key]];
    if (event.key === "Escape") return this.#endLasso(false);
    if (event.ctrlKey || event.metaKey || !(step || factor || ["Enter", " "].includes(event.key))) return;
    event.preventDefault();
    this.cursor ??= [width / 2, height / 2];
    if (step) {
      const moved = this.cursor.map((x, axis) => x + step[axis] * (event.shiftKey ? FINE_STEP : STEP));
      this.cursor = moved.map((x, axis) => Math.max(0, Math.min(x, [width, height][axis])));
      if (this.zoom > 1) this.#pan(...moved.map((x, axis) => x - this.cursor[axis]));
    } else if (factor) this.#zoomAt(this.cursor, factor);
    else if (event.key === " ") this.#addCorner(this.cursor);
    else if (this.lasso.length) {
      this.#addCorner(this.cursor);
      this.#endLasso(true);
    } else this.open(this.#nearest(this.cursor));
    if (this.lasso.length) $("map-note").textContent = LASSO_HELP;
    else if (this.cursor) this.#describe(this.cursor);
    this.#schedule();
  }

  #listen() {
    const on = (kind, handle, options) => this.canvas.addEventListener(kind, (event) => this.points && handle(event), options);
    const at = (event) => [event.offsetX, event.offsetY];
    let dragged = 0;
    on("keydown", (event) => this.#press(event));
    on("pointerdown", (event) => {
      [dragged, this.lasso] = [0, []];
      if (!event.shiftKey) return;
      this.canvas.setPointerCapture(event.pointerId);
      this.#addCorner(at(event));
    });
    on("pointerup", () => this.#endLasso(true));
    on("pointermove", (event) => {
      if (!event.buttons) return this.#describe(at(event));
      dragged += Math.hypot(event.movementX, event.movementY);
      if (this.lasso.length) this.#addCorner(at(event));
      else if (dragged > DRAG) this.#pan(-event.movementX, -event.movementY);
    });
    on("click", (event) => dragged <= DRAG && this.open(this.#nearest(at(event))));
    on("wheel", (event) => {
      event.preventDefault();
      this.#zoomAt(at(event), Math.exp(-event.deltaY / WHEEL_PER_ZOOM));
    }, { passive: false });
    on("pointerleave", () => ($("map-note").textContent = LEGEND));
    on("blur", () => {
      [this.cursor, this.lasso] = [null, []];
      $("map-note").textContent = LEGEND;
      this.#schedule();
    });
  }
}

function fromBase64(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let place = 0; place < bytes.length; place++) bytes[place] = letters.charCodeAt(place);
  return bytes;
}
