// The panel with the row to label, its classes on the number keys, and the labels behind its guess.

import { underline, used } from "./classes.js";
import { $, chanceOf, h, percent, refill } from "./dom.js";
import { body, item } from "./rows.js";

const KEYS = 9; // The number keys from 1 to 9.
const LONG_NAME = 18; // A judgement: a name with more characters gets smaller type.

export class RowPanel {
  constructor({ choose, open }) {
    Object.assign(this, { choose, open, card: null, keys: [] });
  }

  show(card, emptyText) {
    [this.card, this.keys] = [card, []];
    $("row").replaceChildren(...(card ? body(card, this.open) : [h("p", { className: "empty" }, emptyText)]));
    $("row").scrollTop = 0;
    $("row").dataset.row = card?.row ?? "";
    $("row-title").textContent = card ? `Row ${card.id}` : "No row";
    $("why").classList.add("old");
    $("why").inert = true;
    this.update(card);
    if (!card || card.drawn) this.explain([]);
  }

  // A refit may change the chances, but never a key's class, since that key may be about to be pressed.
  update(card) {
    this.card = card;
    const chances = new Map(card?.choices);
    // The order of the keys must say nothing about a row that was drawn at random.
    const byName = () => used().sort((one, other) => one.localeCompare(other, undefined, { numeric: true }));
    const offered = card?.drawn ? byName() : card ? [card.label, card.favoured, ...chances.keys(), ...used()] : [];
    this.keys = [...new Set([...this.keys, ...offered])].filter((name) => name !== null).slice(0, KEYS);
    const buttons = this.keys.map((name, place) => this.#choice(name, place, chances.get(name)));
    const first = h("p", {}, "No class yet. Press ", h("kbd", {}, "N"), " to name the class of this row.");
    refill($("choices"), buttons.length || !card ? buttons : [first]);
    $("row-state").textContent = card ? state(card) : "";
    if (card?.neighbors && !$("row").contains(document.activeElement)) $("row").replaceChildren(...body(card, this.open));
  }

  #choice(name, place, chance) {
    const { label, guess } = this.card;
    const hasChance = label === null && chance !== undefined && used().length > 1;
    const button = h(
      "button",
      { className: name === (label ?? guess) ? "choice best" : "choice", title: name, onclick: () => this.choose(name) },
      h("kbd", {}, `${place + 1}`),
      // A line may break after an underscore, as names of classes often have no space.
      h("bdi", { className: name.length > LONG_NAME ? "name long" : "name" }, ...name.split(/(?<=_)/).flatMap((part) => [part, h("wbr")])),
      h("span", { className: "quiet" }, name === label ? "given" : hasChance ? chanceOf(chance) : ""),
    );
    return underline(button, name, hasChance ? chance : 0);
  }

  explain(cards) {
    const side = (title, rows) =>
      h("div", {}, h("p", { className: "quiet" }, title), ...rows.map((card) => item(card, () => this.open(card.row), percent(Math.abs(card.weight)))), !rows.length && h("p", { className: "quiet" }, "none"));
    const name = this.card?.label ?? this.card?.guess ?? null;
    const sides = [side("Labels for it", cards.filter((card) => card.weight > 0)), side("Labels against it", cards.filter((card) => card.weight < 0))];
    const whyNone = this.card?.drawn ? "This row was drawn at random for the proof, so the model's guess is hidden." : "No other label bears on this row yet.";
    const none = h("p", { className: "quiet" }, this.card ? whyNone : "");
    $("why-title").textContent = name === null ? "Why" : `Why “${name}”`;
    $("why").replaceChildren(cards.length ? h("div", { className: "pairs" }, ...sides) : none);
    $("why").classList.remove("old");
    $("why").inert = false;
  }
}

function state(card) {
  if (card.label === null) return card.skipped ? "skipped" : card.drawn ? "drawn at random" : "";
  const others = card.favoured !== null && card.favoured !== card.label ? `, but the other labels say ${card.favoured}` : "";
  return `labelled ${card.label}${others}`;
}
