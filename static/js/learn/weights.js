// The Learn panel's choice of a column of weights, and the reader's proposal of one.

import { $, fill, h } from "../lib/dom.js";
import { button, notice } from "../lib/ui.js";

export class Weights {
  #menu = $("#learn [name=weights]");
  #notice = $("#weights-notice");

  /** `name` is the chosen column, if any, and `changed()` is called after each choice. */
  constructor(dataset, name, changed) {
    Object.assign(this, { dataset, name: name ?? "", changed });
    this.#menu.addEventListener("change", () => this.#choose(this.#menu.value));
  }

  #choose(name) {
    this.name = name;
    this.changed();
  }

  /** A few whole numbers may have been read as labels, so those are offered too. */
  show() {
    const { columns, weights: proposed } = this.dataset;
    const offered = columns.filter(
      ({ name, kind, states }) =>
        name === this.name ||
        kind === "numeric" ||
        (kind === "categorical" && states.every((state) => Number(state) >= 0)),
    );
    const option = (value, label) => h("option", { value, selected: value === this.name }, label);
    fill(
      this.#menu,
      option("", "None: each row counts once"),
      offered.map(({ name }) => option(name, name)),
    );
    this.#notice.hidden = !this.name && !proposed;
    if (this.name) fill(this.#notice, notice(h("p", "Rows are weighted by ", h("strong", this.name), ".")));
    else if (proposed) fill(this.#notice, this.#proposal(proposed));
  }

  #proposal(name) {
    const use = () => {
      this.#choose(name);
      $("#learn .primary").focus();
    };
    const text = h("p", h("strong", name), " seems to count how often each row occurs.");
    return notice(h("div.stack", text, h("div.row", button("Use it as weights", use))), "caution");
  }
}
