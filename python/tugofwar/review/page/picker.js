// The box that finds a class among many, or names a new one.

import { chip, used } from "./classes.js";
import { h } from "./dom.js";

const PLACEHOLDER = "Find a class";
const MAX_MATCHES = 50; // A judgement.

// Drops accents, case and punctuation, so that a slip in typing still finds the class that was meant.
const folded = (text) =>
  text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[\s_-]+/g, " ").replace(/(?<=\S)[.,;:! ]+$/, "").trim();

export class Picker {
  // `box` is the input, and `list` the element that shows its matches.
  constructor(box, list, choose, maxLength, placeholder = PLACEHOLDER) {
    Object.assign(this, { box, list, choose, placeholder, options: [], active: 0 });
    Object.assign(this.box, { maxLength });
    this.#reset();
    this.box.addEventListener("focus", () => this.#search());
    this.box.addEventListener("input", () => this.#search());
    this.box.addEventListener("blur", () => this.#reset());
    this.box.addEventListener("keydown", (event) => this.#press(event));
  }

  // With `prefersNew`, Enter takes the text as it is typed, unless a class is spelled like it.
  open({ prefersNew = false, placeholder = this.placeholder, take = this.choose } = {}) {
    Object.assign(this, { prefersNew, take });
    this.box.placeholder = placeholder;
    this.box.focus();
  }

  #reset() {
    Object.assign(this, { prefersNew: false, take: this.choose });
    Object.assign(this.box, { value: "", placeholder: this.placeholder, ariaExpanded: "false" });
    this.list.hidden = true;
  }

  #search() {
    const text = this.box.value.trim().normalize("NFC");
    const query = folded(text);
    const rank = (name) => (name === text ? 0 : folded(name) === query ? 1 : folded(name).startsWith(query) ? 2 : 3);
    const matches = used()
      .filter((name) => query.split(" ").every((word) => folded(name).includes(word)))
      .sort((one, other) => rank(one) - rank(other) || one.localeCompare(other, undefined, { numeric: true }));
    this.options = matches.slice(0, MAX_MATCHES).map((name) => ({ name, isNew: false }));
    if (text && !matches.includes(text)) {
      const place = this.prefersNew ? matches.filter((name) => rank(name) < 2).length : MAX_MATCHES;
      this.options.splice(place, 0, { name: text, isNew: true });
    }
    this.#activate(text ? 0 : -1);
  }

  #activate(active) {
    this.active = active;
    const entries = this.options.map(({ name, isNew }, place) => {
      const entry = h("li", { id: `${this.list.id}-${place}`, role: "option", ariaSelected: `${place === active}` });
      entry.append(isNew ? `New class “${name}”` : chip(name));
      entry.addEventListener("mousedown", (event) => {
        event.preventDefault();
        this.#finish(name);
      });
      return entry;
    });
    this.list.replaceChildren(...entries);
    this.list.hidden = !entries.length;
    this.box.ariaExpanded = `${entries.length > 0}`;
    this.box.setAttribute("aria-activedescendant", entries[active]?.id ?? "");
    entries[active]?.scrollIntoView({ block: "nearest" });
  }

  #press(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || !(step || event.key === "Enter")) return;
    event.preventDefault();
    if (step) this.#activate(Math.max(0, Math.min(this.active + step, this.options.length - 1)));
    else if (this.options[this.active]) this.#finish(this.options[this.active].name);
  }

  #finish(name) {
    const { take } = this;
    this.box.blur();
    take(name);
  }
}
