// The expected accuracy, its curve, and the sizes of the classes.

import { chip, underline } from "./classes.js";
import { $, count, h, percent, refill, some } from "./dom.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [32, 236, 7, 94]; // The plot's edges in the view box of #curve.
const [TREND_LABELS, TREND_PARTS] = [10, 5]; // A judgement: the trend spans 10 labels, or a fifth of all.

export function showAccuracy({ expected, curve, counts, rows }, hasTags) {
  const isKnown = expected && counts.given > 0;
  $("accuracy").textContent = isKnown ? percent(expected[1]) : "–";
  const whyNone = hasTags ? "Not estimated for several labels a row." : expected ? "Unknown until you label some rows." : counts.given < rows ? "Label rows of two classes." : "Every row has a label.";
  $("range").textContent = isKnown ? `likely ${percent(expected[0])} to ${percent(expected[2])}` : whyNone;
  const last = curve.at(-1);
  const earlier = last && curve.findLast(([n]) => n <= last[0] - Math.max(TREND_LABELS, last[0] / TREND_PARTS));
  const gain = earlier && Math.round(100 * (last[2] - earlier[2]));
  const change = gain ? `${gain < 0 ? "Down" : "Up"} ${some(Math.abs(gain), "point")}` : "No change";
  $("trend").textContent = earlier ? `${change} in the last ${last[0] - earlier[0]} labels` : "";
  $("curve").ariaLabel = `Expected accuracy by the number of labels. ${$("trend").textContent}`;
  $("curve").replaceChildren(...(last ? plot(curve) : []));
}

function svg(tag, attributes, text = "") {
  const element = document.createElementNS($("curve").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

function plot(curve) {
  const [first, last] = [curve[0][0], curve.at(-1)[0]];
  const floor = curve.every(([, low]) => low >= 0.5) ? 0.5 : 0;
  const x = (n) => LEFT + ((RIGHT - LEFT) * (n - first)) / Math.max(last - first, 1);
  const y = (share) => BOTTOM - ((BOTTOM - TOP) * (share - floor)) / (1 - floor);
  const along = (column) => [curve[0], ...curve].map((point) => `${x(point[0])},${y(point[column])}`);
  return [
    ...[floor, (floor + 1) / 2, 1].flatMap((share) => [
      svg("line", { class: "grid", x1: LEFT, x2: RIGHT, y1: y(share), y2: y(share) }),
      svg("text", { x: LEFT - 4, y: y(share) + 3, "text-anchor": "end" }, percent(share)),
    ]),
    svg("polygon", { class: "band", points: [...along(1), ...along(3).reverse()].join(" ") }),
    svg("polyline", { class: "line", points: along(2).join(" ") }),
    svg("text", { x: LEFT, y: 107 }, count(first)),
    svg("text", { x: RIGHT, y: 107, "text-anchor": "end" }, last > first ? some(last, "label") : ""),
  ];
}

export function showClasses({ names, inUse, given, sizes, blank }, listed, choose) {
  const numbers = [...inUse];
  numbers.sort((one, other) => names[one].localeCompare(names[other], undefined, { numeric: true }));
  const largest = sizes.reduce((most, size) => Math.max(most, size), 1);
  const entries = numbers.map((number, place) => {
    const figures = h("span", { className: "quiet" }, `${count(given[number])} · ${count(sizes[number])}`);
    const properties = { className: "class", title: names[number], tabIndex: place ? -1 : 0, ariaPressed: `${number === listed}` };
    const button = h("button", { ...properties, onclick: () => choose(number) }, chip(names[number]), figures);
    return underline(button, names[number], sizes[number] / largest);
  });
  refill($("classes"), [...entries, ...(blank ? [h("p", { className: "quiet" }, `${some(blank, "row")} with no guess`)] : [])]);
}
