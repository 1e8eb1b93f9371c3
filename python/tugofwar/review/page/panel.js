// The panel with the row to label, its classes on the number keys, and the reasons for its guess.

import { N_KEYS, inWords, lastingKeys, namesIn, underline, used } from "./classes.js";
import { $, chanceOf, h, percent, refill } from "./dom.js";
import { body, item } from "./rows.js";

const LONG_NAME = 18; // A judgement: a name with more characters gets smaller type.

export class RowPanel {
  // With `hasTags` a row may have several labels, and a key ticks or unticks one.
  constructor({ choose, open, hasTags }) {
    Object.assign(this, { choose, open, hasTags, card: null, keys: [], ticked: new Set() });
  }

  show(card, emptyText) {
    Object.assign(this, { card, keys: [], ticked: new Set(namesIn(card?.label ?? card?.guess ?? null)) });
    $("row").replaceChildren(...(card ? body(card, this.open) : [h("p", { className: "empty" }, emptyText)]));
    $("row").scrollTop = 0;
    $("row").dataset.row = card?.row ?? "";
    $("row-title").textContent = card ? `Row ${card.id}` : "No row";
    $("why").classList.add("old");
    $("why").inert = true;
    this.update(card);
    if (!card || card.drawn) this.explain([], []);
  }

  // A refit may change the chances, but never a key's class, since that key may be about to be
  // pressed. Nor does it change the ticks.
  update(card) {
    this.card = card;
    const chances = new Map(card?.choices);
    if (card) this.#assignKeys([...namesIn(card.label), card.favoured, ...this.ticked, ...chances.keys(), ...used()]);
    const buttons = this.keys.map((name, place) => (name === null ? h("span") : this.#choice(name, place, chances.get(name))));
    const first = h("p", {}, "No class yet. Press ", h("kbd", {}, "N"), " to name the class of this row.");
    refill($("choices"), this.keys.some(Boolean) || !card ? buttons : [first]);
    $("row-state").textContent = $("row-state").title = card ? state(card) : "";
    if (this.hasTags) $("confirm-what").textContent = inWords([...this.ticked]);
    if (card?.neighbors && !$("row").contains(document.activeElement)) $("row").replaceChildren(...body(card, this.open));
  }

  // With few classes each has a key for good. With many, the row's likeliest classes have them.
  #assignKeys(likeliest) {
    const lasting = lastingKeys();
    // The order of the keys must say nothing about a row that was drawn at random.
    const byName = () => used().sort((one, other) => one.localeCompare(other, undefined, { numeric: true }));
    const offered = lasting ?? (this.card.drawn ? byName() : likeliest.filter((name) => name !== null));
    offered.forEach((name, place) => {
      if (name === null || this.keys.includes(name)) return;
      if (lasting) this.keys[place] ??= name;
      else if (this.keys.length < N_KEYS) this.keys.push(name);
    });
    this.keys = Array.from(this.keys, (name) => name ?? null);
  }

  toggle(name) {
    if (!this.ticked.delete(name)) this.ticked.add(name);
    this.update(this.card);
  }

  #choice(name, place, chance) {
    const { label, guess } = this.card;
    const hasChance = label === null && chance !== undefined && (this.hasTags || used().length > 1);
    const isGiven = namesIn(label).includes(name);
    const button = h(
      "button",
      { className: name === (label ?? guess) ? "choice best" : "choice", title: name, onclick: () => this.choose(name) },
      h("kbd", {}, `${place + 1}`),
      // A line may break after an underscore, as names of classes often have no space.
      h("bdi", { className: name.length > LONG_NAME ? "name long" : "name" }, ...name.split(/(?<=_)/).flatMap((part) => [part, h("wbr")])),
      h("span", { className: "quiet" }, isGiven ? "given" : hasChance ? chanceOf(chance) : ""),
    );
    if (this.hasTags) button.ariaPressed = `${this.ticked.has(name)}`;
    return underline(button, name, hasChance ? chance : 0);
  }

  // `columns` holds a table's columns, each with its name, the row's cell, and its weight.
  explain(cards, columns) {
    const side = (title, lines) => h("div", {}, h("p", { className: "quiet" }, title), ...(lines.length ? lines : [h("p", { className: "quiet" }, "none")]));
    const labels = (sign) => cards.filter((card) => sign * card.weight > 0).map((card) => item(card, () => this.open(card.row), percent(Math.abs(card.weight))));
    const cells = (sign) => columns.filter(([, , weight]) => sign * weight > 0).map(column);
    const sides = [
      ...(columns.length ? [side("Columns for it", cells(1)), side("Columns against it", cells(-1))] : []),
      ...(cards.length ? [side("Labels for it", labels(1)), side("Labels against it", labels(-1))] : []),
    ];
    const name = this.card?.label ?? this.card?.guess ?? null;
    const whyNone = this.card?.drawn ? "This row was drawn at random for the proof, so the model's guess is hidden." : "No other label bears on this row yet.";
    const none = h("p", { className: "quiet" }, this.card ? whyNone : "");
    $("why-title").textContent = name === null ? "Why" : `Why “${name}”`;
    $("why").replaceChildren(sides.length ? h("div", { className: "pairs" }, ...sides) : none);
    $("why").classList.remove("old");
    $("why").inert = false;
  }
}

function column([name, cell, weight]) {
  const points = `${weight > 0 ? "+" : "−"}${Math.max(1, Math.round(100 * Math.abs(weight)))}`;
  const title = `${name} = ${cell} moves the guess by ${points} points`;
  return h("p", { className: "column", title }, h("bdi", { className: "cut" }, h("strong", {}, name), ` ${cell}`), h("span", { className: "quiet" }, points));
}

function state(card) {
  if (card.votes.length) return card.votes.map(([annotator, label]) => `${annotator}: ${inWords(label)}`).join(" · ");
  if (card.label === null) return card.skipped ? "skipped" : card.drawn ? "drawn at random" : "";
  const others = card.favoured !== null && card.favoured !== card.label ? `, but the other labels say ${card.favoured}` : "";
  return `labelled ${inWords(card.label)}${card.inBulk ? ", in bulk" : others}`;
}
