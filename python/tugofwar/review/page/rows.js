// A row in full, and as one item of a list.

import { chip, inWords, namesIn } from "./classes.js";
import { chanceOf, h, some } from "./dom.js";

// Judgements, in characters: from PROSE on a field is set as a paragraph, and past LONG in smaller type.
const [PROSE, LONG] = [48, 400];

let revision = 0; // Of the session's rows. An add may replace a picture that the browser has kept.

export const setRevision = (latest) => (revision = latest);
export const pictureAddress = (card, size) => `api/rows/${card.row}/picture/${size}?${revision}`;

function picture(card, size) {
  const alt = size === "large" ? `The image of ${card.id}` : "";
  const image = h("img", { src: pictureAddress(card, size), alt, className: card.picture });
  image.onerror = () => image.replaceWith(alt && h("p", { className: "empty" }, "The image cannot be read."));
  return image;
}

// An image file's own path says no more than the picture and the id do.
const fieldsOf = (card) => card.fields.filter(([, text]) => card.picture !== "file" || text !== card.id);

export function body(card, open) {
  const fields = fieldsOf(card);
  const isProse = ([, text], place) => text.length >= PROSE || (place < card.texts && text !== "");
  const [prose, short] = [fields.filter(isProse), fields.filter((...field) => !isProse(...field))];
  const parts = [
    card.picture && picture(card, "large"),
    ...prose.flatMap(([name, text]) => [
      prose.length > 1 && h("span", { className: "quiet" }, name),
      h("p", { className: text.length > LONG ? "prose long" : "prose", dir: "auto" }, text),
    ]),
    short.length > 0 &&
      h("dl", {}, ...short.map(([name, text]) => h("div", {}, h("dt", {}, name), h("dd", { dir: "auto" }, text || "–")))),
    ...(card.neighbors ? neighbors(card, open) : []),
  ].filter(Boolean);
  return parts.length ? parts : [h("p", { className: "empty" }, `Row ${card.id} has only numbers to show. Look it up by its id.`)];
}

function neighbors(card, open) {
  const shown = card.neighbors.length < card.degree ? `, of which ${card.neighbors.length} are shown` : "";
  return [
    h("h3", {}, `${some(card.degree, "neighbour")}${shown}`),
    h("div", { className: "pairs neighbors" }, ...card.neighbors.map((other) => item(other, () => open(other.row)))),
  ];
}

function summary(card) {
  const fields = fieldsOf(card).filter(([, text]) => text);
  if (card.texts && fields.length) return fields[0][1].slice(0, 200);
  return [card.id, ...fields.slice(0, 6).map(([, text]) => text.slice(0, 60))].join(" · ");
}

function status(card) {
  if (card.votes.length) return `or ${card.votes.map(([, label]) => inWords(label)).find((text) => text !== inWords(card.label))}?`;
  if (card.label !== null && card.inBulk) return "in bulk";
  if (card.label !== null) return card.favoured !== null && card.favoured !== card.label ? `or ${card.favoured}?` : "given";
  return `${card.skipped ? "skipped · " : ""}${card.drawn ? "drawn at random" : card.guess === null ? "no guess" : chanceOf(card.confidence)}`;
}

export function item(card, onclick, remark = status(card)) {
  const label = card.label ?? card.guess;
  const chips = label?.length === 0 ? [chip(inWords(label))] : namesIn(label).map(chip);
  const text = summary(card);
  const about = h("span", { className: "about quiet" }, ...chips, h("span", { className: "cut" }, remark));
  return h(
    "button",
    { className: "item", onclick, title: text },
    card.picture && picture(card, "small"),
    h("span", {}, h("bdi", { className: "cut" }, text), about),
  );
}
