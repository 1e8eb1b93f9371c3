// The names and colours of the classes. The server gives each a lasting number, but the page works
// with names, since it may know a class that the server has not heard of yet.

import { h } from "./dom.js";

const PALETTE = [
  [47, 111, 222], [232, 119, 46], [30, 158, 106], [214, 64, 100], [142, 92, 214],
  [26, 166, 196], [196, 160, 20], [224, 112, 196], [150, 98, 62], [124, 160, 44],
];
const GREY = [150, 156, 168];

let numbered = [];
let inUse = new Set();
let keys = null; // The class on each number key, or null for a free one. Past N_KEYS classes there are none.

export const N_KEYS = 9;

export const nameOf = (number) => numbered[number] ?? null;
const numberOf = (name) => numbered.indexOf(name);

// Classes are only ever added, so a shorter list comes from an older reply.
export function learn(names) {
  if (names.length >= numbered.length) numbered = names;
}

export function setInUse(names) {
  inUse = new Set(names);
}

export function setKeys(numbers) {
  keys = numbers && numbers.map(nameOf);
}

// A class that the server has not heard of gets the key that the server will give it.
export function use(name) {
  inUse.add(name);
  if (!keys || keys.includes(name)) return;
  const place = keys.length < N_KEYS ? keys.length : keys.indexOf(null);
  if (place < 0) keys = null;
  else keys[place] = name;
}

export function moveKey(old, name) {
  if (keys?.includes(old)) keys[keys.indexOf(old)] = keys.includes(name) ? null : name;
}

export const lastingKeys = () => keys && [...keys];

// A row's label is a name, or where rows may have several, a list of names.
export const namesIn = (label) => (label === null ? [] : [label].flat());
export const inWords = (label) => namesIn(label).join(", ") || "no label";
export const used = () => [...inUse];

export function colorOf(number) {
  if (number < 0) return GREY;
  if (number < PALETTE.length) return PALETTE[number];
  // Further classes get hues a golden angle apart, at three levels of lightness, as HSL turned to RGB.
  const [hue, light] = [(number * 137.5) % 360, 0.4 + 0.1 * (number % 3)];
  return [0, 8, 4].map((offset) => {
    const k = (offset + hue / 30) % 12;
    return Math.round(255 * (light - 0.62 * Math.min(light, 1 - light) * Math.max(-1, Math.min(k - 3, 9 - k, 1))));
  });
}

const cssColor = (name) => `rgb(${colorOf(numberOf(name))})`;

export function chip(name) {
  const dot = h("span", { className: "dot" });
  dot.style.background = cssColor(name);
  return h("span", { className: "chip" }, dot, h("bdi", { className: "cut" }, name));
}

// Draws a bar in the class's colour under the element, along that share of its width.
export function underline(element, name, share) {
  element.style.setProperty("--color", cssColor(name));
  element.style.setProperty("--share", `${100 * share}%`);
  return element;
}

// Gives the cards of a reply with the names of classes in place of their numbers.
export function named(reply, cards) {
  learn(reply.names);
  const asNames = (numbers) => (Array.isArray(numbers) ? numbers.map(nameOf) : nameOf(numbers));
  const convert = (card) => ({
    ...card,
    steps: reply.steps,
    label: asNames(card.label),
    guess: asNames(card.guess),
    favoured: nameOf(card.favoured),
    choices: card.choices?.map(([number, chance]) => [nameOf(number), chance]),
    neighbors: card.neighbors?.map(convert),
  });
  return cards.map(convert);
}
