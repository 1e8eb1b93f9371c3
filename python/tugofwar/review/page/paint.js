// Paints every row of the map, with the given labels marked and the classes named where they lie.

import { colorOf, nameOf } from "./classes.js";

export const GIVEN = 255; // in place of a confidence, which goes up to 100
const CELL = 36; // pixels of the grid in which a class's name finds its place
const MAX_MARKS = 500; // of given labels. More would hide the rest.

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

// Pixels are set directly: a call to the canvas for each row would take ten times as long.
function dots({ width, height }, { view, places, classes, sureness, listed, zoom }, style) {
  const [n, ratio] = [places.length / 2, devicePixelRatio];
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  const ground = style.backgroundColor.match(/\d+/g).map(Number);
  const shades = new Map();
  const shadesOf = (number) =>
    Uint32Array.from({ length: 11 }, (_, level) => {
      const strength = listed >= 0 && number !== listed ? 0.12 : number < 0 ? 0.7 : 0.3 + 0.07 * level;
      const [r, g, b] = colorOf(number).map((own, k) => Math.round(ground[k] + strength * (own - ground[k])));
      return 0xff000000 + (b << 16) + (g << 8) + r;
    });
  const side = Math.round(ratio * Math.max(1.6, Math.min(7, (view.scale / Math.sqrt(n * zoom)) * 0.45)));
  const corner = (side / 2 + 0.2) ** 2;
  for (const isListed of listed >= 0 ? [false, true] : [false]) {
    for (let row = 0; row < n; row++) {
      const number = classes ? classes[row] : -1;
      const x = Math.round(ratio * (view.left + view.scale * places[2 * row]) - side / 2);
      const y = Math.round(ratio * (view.top + view.scale * places[2 * row + 1]) - side / 2);
      if ((isListed && number !== listed) || x < 0 || y < 0 || x + side > width || y + side > height) continue;
      if (!shades.has(number)) shades.set(number, shadesOf(number));
      const color = shades.get(number)[classes ? Math.min(Math.round(sureness[row] / 10), 10) : 0];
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

function marks(pen, { view, places, classes, sureness }, style) {
  const found = [];
  for (let row = sureness.indexOf(GIVEN); row >= 0; row = sureness.indexOf(GIVEN, row + 1)) {
    const [x, y] = [view.left + view.scale * places[2 * row], view.top + view.scale * places[2 * row + 1]];
    if (x > 0 && y > 0 && x < view.width && y < view.height) found.push([row, x, y]);
  }
  pen.strokeStyle = style.color;
  for (const [row, x, y] of found.length <= MAX_MARKS ? found : []) {
    pen.fillStyle = `rgb(${colorOf(classes[row])})`;
    pen.fillRect(x - 2.5, y - 2.5, 5, 5);
    pen.strokeRect(x - 2.5, y - 2.5, 5, 5);
  }
}

// Each class is named where it has the most rows, unless that would cover another name.
function names(pen, { view, places, classes, listed }, style) {
  const [across, down] = [Math.ceil(view.width / CELL), Math.ceil(view.height / CELL)];
  const [cells, best] = [new Map(), new Map()];
  for (let row = 0; row < classes.length; row += Math.ceil(classes.length / 20_000)) {
    const [x, y] = [view.left + view.scale * places[2 * row], view.top + view.scale * places[2 * row + 1]];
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
    const name = nameOf(cell.number).replace(/^(.{20}).{2,}$/su, "$1…");
    const half = pen.measureText(name).width / 2 + 6;
    const [x, y] = [Math.max(half, Math.min(cell.x / cell.size, view.width - half)), Math.max(9, cell.y / cell.size - 9)];
    const covers = drawn.some((other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < 20);
    if (covers || (listed >= 0 && cell.number !== listed)) continue;
    drawn.push({ x, y, half });
    pen.strokeText(name, x, y);
    pen.fillText(name, x, y);
  }
}
