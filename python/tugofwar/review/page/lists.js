// The lists of rows, and their search.

import { coalesced, get } from "./api.js";
import { nameOf, named } from "./classes.js";
import { $, count, h, refill, some, withArrows } from "./dom.js";
import { item } from "./rows.js";

const LOOKAHEAD = 10; // A judgement: more rows are fetched when only this many are left.

export const TABS = {
  doubtful: { key: "D", title: "Doubtful", about: "whose labels the others speak against" },
  novel: { key: "V", title: "Novel", about: "that may be of no known class" },
  given: { key: "L", title: "Labelled", about: "with a given label" },
  skipped: { key: "P", title: "Skipped", about: "that were skipped" },
  added: { key: "W", title: "New", about: "of the last add, the most unfamiliar first", isRare: true },
  disputed: { key: "G", title: "Disputed", about: "on which annotators disagree", isRare: true },
  all: { key: "A", title: "All", about: "" },
};

export class Lists {
  // `onChoose(number)` gets the class whose rows are listed, or -1 for any other list.
  constructor(controller, onChoose) {
    const saved = new URLSearchParams(location.hash.slice(1));
    Object.assign(this, { controller, onChoose, cards: [], total: 0, counts: {}, minRows: 0 });
    this.name = /^\d+$/.test(saved.get("list")) || Object.hasOwn(TABS, saved.get("list")) ? saved.get("list") : "all";
    $("search").value = saved.get("text") ?? "";
    $("search").addEventListener("input", () => this.choose(this.name));
    $("search").addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      $("search").blur();
      this.opensFirst = true;
      this.load();
    });
    $("more").onclick = () => this.#more();
    withArrows($("items"));
    this.source = (card) => this.#after(card);
  }

  get classNumber() {
    return Object.hasOwn(TABS, this.name) ? -1 : Number(this.name);
  }

  choose(name) {
    Object.assign(this, { name, minRows: 0, isNew: true, isStale: true });
    history.replaceState(null, "", `#${new URLSearchParams({ list: name, text: $("search").value })}`);
    this.onChoose(this.classNumber);
    this.showTabs(this.counts);
    this.load();
  }

  showTabs(counts) {
    this.counts = counts;
    const tab = ([name, { key, title }]) =>
      h(
        "button",
        { ariaPressed: `${name === this.name}`, onclick: () => this.choose(name) },
        name in counts ? `${title} ${count(counts[name])} ` : `${title} `,
        h("kbd", {}, key),
      );
    refill($("tabs"), Object.entries(TABS).filter(([name, { isRare }]) => !isRare || counts[name] || name === this.name).map(tab));
    $("rename").hidden = this.classNumber < 0;
  }

  // While someone works through a list it keeps its order, so that no row comes twice or never.
  load = coalesced(async () => {
    const { name, isNew } = this;
    const keepsOrder = !isNew && this.controller.source === this.source;
    const cards = [];
    let reply;
    this.isNew = false;
    do {
      reply = await get("rows", { list: name, text: $("search").value, start: cards.length });
      cards.push(...named(reply, reply.cards));
    } while (reply.cards.length && cards.length < Math.min(this.minRows, reply.total));
    const fresh = new Map(cards.map((card) => [card.row, card]));
    const earlier = keepsOrder ? this.cards.map((card) => [card.row, fresh.get(card.row) ?? card]) : [];
    this.cards = [...new Map([...earlier, ...fresh]).values()];
    this.total = reply.total;
    this.#draw();
    if (isNew) $("items").scrollTop = 0;
    this.isStale = this.isNew; // Another list may have been chosen meanwhile.
    if (this.opensFirst && !this.isStale) {
      this.opensFirst = false;
      this.move(1);
    }
  });

  #more() {
    this.minRows = this.cards.length + 1;
    this.load();
  }

  #draw() {
    const about = TABS[this.name]?.about ?? `of ${nameOf(this.classNumber)}, the least sure first`;
    $("list-note").textContent = `${some(this.total, "row")} ${about}`;
    $("more").hidden = this.cards.length >= this.total;
    const items = this.cards.map((card, place) =>
      Object.assign(item(card, () => this.controller.show(card, this.source)), { tabIndex: place ? -1 : 0 }),
    );
    refill($("items"), items);
    this.mark(this.controller.card?.row);
  }

  mark(row) {
    [...$("items").children].forEach((element, place) => (element.ariaCurrent = `${this.cards[place].row === row}`));
  }

  // Opens the next or the previous row. If the row on the screen is not from here, it opens the first.
  move(step) {
    if (this.isStale) return void (this.opensFirst = true);
    const isHere = this.controller.source === this.source;
    const place = isHere ? this.cards.findIndex((card) => card.row === this.controller.card?.row) : -1;
    const card = this.#at(place < 0 ? 0 : place + step);
    if (card) this.controller.show(card, this.source);
  }

  #after(answered) {
    const place = this.cards.findIndex((card) => card.row === answered.row);
    return place < 0 ? null : this.#at(place + 1);
  }

  #at(place) {
    if (place + LOOKAHEAD > this.cards.length && this.cards.length < this.total) this.#more();
    $("items").children[place]?.scrollIntoView({ block: "nearest" });
    return this.cards[place] ?? null;
  }
}
