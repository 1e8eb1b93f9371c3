// The filters of the dialog for work in bulk.

import { nameOf } from "./classes.js";
import { $, h } from "./dom.js";
import { TABS } from "./lists.js";

const RELATIONS = ["=", "!=", "contains", "<", "<=", ">", ">="];
const LISTS = [["all", "all rows"], ["unfamiliar", "like a new class"], ...["added", "novel", "doubtful", "disputed"].map((name) => [name, TABS[name].title.toLowerCase()])];

const options = (pairs) => pairs.map(([value, text]) => h("option", { value }, text));

export class Filters {
  constructor(onChange) {
    Object.assign(this, { onChange, lasso: [], columns: [] });
    $("by-list").append(...options(LISTS));
    $("filters").addEventListener("input", onChange);
    $("add-condition").onclick = () => this.#addCondition();
    $("by-lasso").onclick = () => {
      this.#setLasso([]);
      onChange();
    };
  }

  // Starts from the list and the search that the page shows, or from a lasso.
  reset({ inUse, columns }, { list = "all", number = -1, text = "", lasso = [] }) {
    const classes = inUse.map((one) => [one, nameOf(one)]).sort(([, one], [, other]) => one.localeCompare(other, undefined, { numeric: true }));
    $("by-class").replaceChildren(...options([[-1, "any"], ...classes]));
    $("by-class").value = inUse.includes(number) ? number : -1;
    $("by-list").value = LISTS.some(([name]) => name === list) ? list : "all";
    $("by-status").value = ["given", "skipped"].includes(list) ? list : ["doubtful", "disputed"].includes(list) ? "" : "predicted";
    [$("by-least").value, $("by-most").value, $("by-text").value] = [0, 100, text];
    this.columns = columns;
    $("conditions").replaceChildren();
    $("add-condition").hidden = !columns.some(Boolean);
    this.#setLasso(lasso);
  }

  get values() {
    const share = (id, usual) => (Number.isNaN($(id).valueAsNumber) ? usual : $(id).valueAsNumber / 100);
    const triples = [...$("conditions").children].map((line) => [...line.querySelectorAll("select, input")].map((part) => part.value));
    return {
      list: $("by-list").value,
      number: Number($("by-class").value),
      status: $("by-status").value,
      least: share("by-least", 0),
      most: share("by-most", 1),
      text: $("by-text").value,
      conditions: triples.filter(([, , value]) => value !== ""),
      lasso: this.lasso,
      order: $("by-order").value,
    };
  }

  #setLasso(corners) {
    this.lasso = corners;
    $("by-lasso").hidden = !corners.length;
  }

  #addCondition() {
    const remove = () => {
      line.remove();
      $("add-condition").focus();
      this.onChange();
    };
    const line = h(
      "span",
      { className: "condition" },
      h("select", { ariaLabel: "Column" }, ...options(this.columns.map((name) => [name, name]))),
      h("select", { ariaLabel: "Relation" }, ...options(RELATIONS.map((name) => [name, name]))),
      h("input", { ariaLabel: "Value", maxLength: 200, autocomplete: "off" }),
      h("button", { ariaLabel: "Remove this condition", onclick: remove }, "×"),
    );
    $("conditions").append(line);
    line.firstChild.focus();
  }
}
