// The dialog for work in bulk: filter the rows, look at a sample, and accept or relabel them.

import { coalesced, get, post } from "./api.js";
import { chip, nameOf, named, use } from "./classes.js";
import { $, count, h, say, some } from "./dom.js";
import { Filters } from "./filters.js";
import { Picker } from "./picker.js";
import { item } from "./rows.js";

const MAX_CHIPS = 6; // A judgement: the classes of a selection that are named.

export class Bulk {
  constructor(controller, maxName) {
    Object.assign(this, { controller, selection: null, cards: [], turn: 0 });
    this.filters = new Filters(() => this.#select());
    this.picker = new Picker($("bulk-class"), $("bulk-matches"), (name) => this.#apply(name), maxName, controller.hasTags ? "Add the label…" : "Relabel as…");
    this.keys = {
      a: ["bulk-all", () => this.#tickAll(true)],
      n: ["bulk-none", () => this.#tickAll(false)],
      m: ["bulk-more", () => this.#more()],
      g: ["bulk-view", () => $("grid").classList.toggle("as-list")],
      y: ["bulk-accept", () => this.#apply(null)],
    };
    for (const [id, act] of Object.values(this.keys)) $(id).onclick = act;
    $("bulk-dialog").addEventListener("keydown", (event) => this.#press(event));
  }

  // `start` holds the filters to start from.
  open(snapshot, start) {
    if (!snapshot) return;
    this.filters.reset(snapshot, start);
    $("grid").replaceChildren();
    $("bulk-dialog").showModal();
    $("grid").focus();
    this.#select();
  }

  // Until the new selection is on the screen there is none, so that no key acts on an unseen one.
  #select() {
    this.selection = null;
    this.turn += 1;
    this.#showCount("Selecting…");
    this.#fetch();
  }

  #fetch = coalesced(async () => {
    const { turn } = this;
    try {
      await this.controller.outbox.flush();
      const selection = await post("select", this.filters.values);
      const reply = await get(`selections/${selection.selection}`);
      if (turn !== this.turn) return;
      Object.assign(this, { selection, cards: [] });
      $("grid").replaceChildren();
      $("grid").scrollTop = 0;
      this.#tickAll(true);
      this.#append(named(reply, reply.cards));
    } catch (error) {
      if (turn === this.turn) this.#showCount(`Not selected: ${error.message}`);
    }
  });

  async #more() {
    const { selection, cards } = this;
    const start = cards.length;
    if (!selection || start >= selection.total) return;
    const reply = await get(`selections/${selection.selection}`, { start });
    if (selection !== this.selection || start !== this.cards.length) return;
    this.#append(named(reply, reply.cards));
    $("grid").children[start].focus();
  }

  #append(cards) {
    const tiles = cards.map((card) => Object.assign(item(card, () => this.#toggle(card.row)), { role: "checkbox", tabIndex: -1 }));
    this.cards.push(...cards);
    $("grid").append(...tiles);
    $("grid").classList.toggle("of-pictures", this.cards.some((card) => card.picture));
    this.#showTicks();
  }

  // `marked` holds the rows that were unticked if all are taken, and else those that were ticked.
  #tickAll(takesAll) {
    Object.assign(this, { takesAll, marked: new Set() });
    this.#showTicks();
  }

  #toggle(row) {
    if (!this.marked.delete(row)) this.marked.add(row);
    this.#showTicks();
  }

  get #size() {
    return !this.selection ? 0 : this.takesAll ? this.selection.total - this.marked.size : this.marked.size;
  }

  #showTicks() {
    if (!this.selection) return;
    this.cards.forEach((card, place) => ($("grid").children[place].ariaChecked = `${this.marked.has(card.row) !== this.takesAll}`));
    const { total, sizes } = this.selection;
    const shown = this.cards.length < total ? `You see ${count(this.cards.length)} of the ${count(total)} that pass.` : "";
    const largest = [...sizes.entries()].filter(([, size]) => size).sort(([, one], [, other]) => other - one);
    const chips = largest.slice(0, MAX_CHIPS).map(([number, size]) => h("span", { className: "chip" }, chip(nameOf(number) || "no label"), count(size)));
    this.#showCount(`${some(this.#size, "row")} selected. ${shown}`, [...chips, ...(largest.length > MAX_CHIPS ? ["…"] : [])]);
  }

  #showCount(text, chips = []) {
    $("bulk-count").textContent = text;
    $("bulk-classes").replaceChildren(...chips);
    $("bulk-accept").disabled = $("bulk-class").disabled = !this.#size;
    $("bulk-more").disabled = !this.selection || this.cards.length >= this.selection.total;
  }

  // With no `label` it accepts.
  async #apply(label) {
    if (!this.#size) return;
    const [key, { selection }] = [crypto.randomUUID(), this];
    this.selection = null;
    this.#showCount("Saving…");
    try {
      const reply = await post("bulk", { key, label, selection: selection.selection, all: this.takesAll, rows: [...this.marked] });
      if (!reply.size) throw new Error(label === null ? "none of these rows has a guess to accept." : "these rows have that label already.");
      if (label !== null) use(label);
      this.controller.didInBulk(key, reply);
      $("bulk-dialog").close();
      say(`${label === null ? "Accepted" : `Gave ${label} to`} ${some(reply.size, "row")}. Press U to undo.`);
    } catch (error) {
      this.selection = selection;
      this.#showCount(`Not done: ${error.message}`);
      $("grid").focus();
    }
  }

  #press(event) {
    const isTyping = event.target.matches("input, select");
    if (event.target.matches("#filters input, #filters select") && event.key === "Enter" && !event.isComposing) return $("grid").focus();
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.toLowerCase();
    const others = { r: () => this.picker.open({ prefersNew: true }), f: () => $("by-class").focus() };
    const act = event.key.startsWith("Arrow") ? () => this.#move(event.key) : !event.repeat && (this.keys[key]?.[1] ?? others[key]);
    if (!act) return;
    event.preventDefault();
    act();
  }

  #move(key) {
    const tiles = [...$("grid").children];
    const across = tiles.filter((tile) => tile.offsetTop === tiles[0].offsetTop).length;
    const [place, step] = [tiles.indexOf(document.activeElement), { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[key]];
    tiles[place < 0 ? 0 : place + step]?.focus();
  }
}
