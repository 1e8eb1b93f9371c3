// Paints every row of the map, with the given labels marked and the classes named where they lie.

import { colorOf, nameOf } from "./classes.js";

export const GIVEN = 255; // The server sends this in place of a confidence, which goes up to 100.
// These are judgements, as are the sizes and shades below.
const [CELL, SAMPLE] = [36, 20_000]; // Names are placed on a grid of CELL pixels, by a sample of rows.
const MAX_MARKS = 500; // With more given labels in view none is marked, as they would hide the rest.

export function paint(canvas, map, style) {
  const { width, height } = map.view;
  Object.assign(canvas, { width: Math.ceil(width * devicePixelRatio), height: Math.ceil(height * devicePixelRatio) });
  const pen = canvas.getContext("2d");
  pen.putImageData(dots(canvas, map, style), 0, 0);
  pen.scale(devicePixelRatio, devicePixelRatio);
  if (!map.classes) return;
  marks(pen, map, style);
  names(pen, map, style);
}

// Pixels are set directly, since a call to the canvas for each row is far slower. The rows of the
// listed class are painted a second time, so that they lie on top.
function dots({ width, height }, { view, points, classes, confidence, listed, zoom }, style) {
  const [n, ratio] = [points.length / 2, devicePixelRatio];
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  const ground = style.backgroundColor.match(/\d+/g).map(Number);
  const shades = new Map();
  const shadesOf = (number) =>
    Uint32Array.from({ length: 11 }, (_, level) => {
      const strength = listed >= 0 && number !== listed ? 0.12 : number < 0 ? 0.7 : 0.3 + 0.07 * level;
      const [r, g, b] = colorOf(number).map((full, k) => Math.round(ground[k] + strength * (full - ground[k])));
      return 0xff000000 + (b << 16) + (g << 8) + r;
    });
  const side = Math.round(ratio * Math.max(1.6, Math.min(7, (view.scale / Math.sqrt(n * zoom)) * 0.45)));
  const corner = (side / 2 + 0.2) ** 2;
  for (const isListed of listed >= 0 ? [false, true] : [false]) {
    for (let row = 0; row < n; row++) {
      const number = classes ? classes[row] : -1;
      const x = Math.round(ratio * (view.left + view.scale * points[2 * row]) - side / 2);
      const y = Math.round(ratio * (view.top + view.scale * points[2 * row + 1]) - side / 2);
      if ((isListed && number !== listed) || x < 0 || y < 0 || x + side > width || y + side > height) continue;
      if (!shades.has(number)) shades.set(number, shadesOf(number));
      const color = shades.get(number)[classes ? Math.min(Math.round(confidence[row] / 10), 10) : 0];
      for (let down = 0; down < side; down++) {
        for (let across = 0; across < side; across++) {
          const gap = (across - (side - 1) / 2) ** 2 + (down - (side - 1) / 2) ** 2;
          if (gap <= corner) pixels[(y + down) * width + x + across] = color;
        }
      }
    }
  }
  return image;
}

function marks(pen, { view, points, classes, confidence }, style) {
  const visible = [];
  for (let row = confidence.indexOf(GIVEN); row >= 0; row = confidence.indexOf(GIVEN, row + 1)) {
    const [x, y] = [view.left + view.scale * points[2 * row], view.top + view.scale * points[2 * row + 1]];
    if (x > 0 && y > 0 && x < view.width && y < view.height) visible.push([row, x, y]);
  }
  pen.strokeStyle = style.color;
  for (const [row, x, y] of visible.length <= MAX_MARKS ? visible : []) {
    pen.fillStyle = `rgb(${colorOf(classes[row])})`;
    pen.fillRect(x - 2.5, y - 2.5, 5, 5);
    pen.strokeRect(x - 2.5, y - 2.5, 5, 5);
  }
}

// Each class is named where it has the most rows, unless that would cover another name.
function names(pen, { view, points, classes, listed }, style) {
  const [across, down] = [Math.ceil(view.width / CELL), Math.ceil(view.height / CELL)];
  const [cells, best] = [new Map(), new Map()];
  for (let row = 0; row < classes.length; row += Math.ceil(classes.length / SAMPLE)) {
    const [x, y] = [view.left + view.scale * points[2 * row], view.top + view.scale * points[2 * row + 1]];
    const number = classes[row];
    if (number < 0 || x < 0 || y < 0 || x >= view.width || y >= view.height) continue;
    const key = (number * down + Math.floor(y / CELL)) * across + Math.floor(x / CELL);
    if (!cells.has(key)) cells.set(key, { number, size: 0, x: 0, y: 0 });
    const cell = cells.get(key);
    (cell.size += 1), (cell.x += x), (cell.y += y);
    if (cell.size > (best.get(number)?.size ?? 0)) best.set(number, cell);
  }
  Object.assign(pen, { font: `600 11px ${style.fontFamily}`, textAlign: "center", textBaseline: "middle", lineJoin: "round" });
  Object.assign(pen, { lineWidth: 4, strokeStyle: style.backgroundColor, fillStyle: style.color });
  const drawn = [];
  for (const cell of [...best.values()].sort((one, other) => other.size - one.size)) {
    const name = (nameOf(cell.number) || "no label").replace(/^(.{20}).{2,}$/su, "$1…");
    const half = pen.measureText(name).width / 2 + 6;
    const [x, y] = [Math.max(half, Math.min(cell.x / cell.size, view.width - half)), Math.max(9, cell.y / cell.size - 9)];
    const covers = drawn.some((other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < 20);
    if (covers || (listed >= 0 && cell.number !== listed)) continue;
    drawn.push({ x, y, half });
    pen.strokeText(name, x, y);
    pen.fillText(name, x, y);
  }
}
