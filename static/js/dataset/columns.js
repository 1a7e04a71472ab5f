// The list of a data set's columns, with what the reader decided about each.

import { spark } from "../lib/charts.js";
import { h } from "../lib/dom.js";
import { count, KINDS, number, percent } from "../lib/format.js";
import { action, button, iconButton, notice, prose } from "../lib/ui.js";
import { marks } from "./marks.js";
import { columnDialog } from "./settings.js";

// Here the pencil beside each column says this.
const HOW_TO_CHANGE = / To (change that|keep it), set [^.]*\.$/;

function extent({ kind, states, min, max }) {
  if (kind === "categorical") return `${count(states.length, "label")}: ${states.slice(0, 12).join(", ")}`;
  const text = (end) => (kind === "numeric" ? number(end, 7) : String(end).replace("T", " "));
  return min == null ? "" : `${text(min)} to ${text(max)}`;
}

/** `skipped` holds the names not to learn from, and `change(name, options)` reads the file again. */
export function columnList(dataset, skipped, toggled, change, key) {
  const item = (column) => {
    const { name, kind, histogram, doubt } = column;
    const choice = ({ label, options }) =>
      button(
        label,
        action(() =>
          change(name, Object.fromEntries(Object.entries(options).filter(([, value]) => value != null))),
        ),
      );
    const remarks = column.notes
      .filter((note) => note !== doubt?.message)
      .map((note) => h("li", prose(note.replace(HOW_TO_CHANGE, ""))));
    if (doubt)
      remarks.push(
        h(
          "li",
          notice(
            h("div.stack", h("p", prose(doubt.message)), h("div.row", doubt.choices.map(choice))),
            "caution",
          ),
        ),
      );
    return h(
      "li",
      { class: kind === "ignored" && "ignored", "data-name": name },
      h("input", {
        type: "checkbox",
        "aria-label": `Learn from ${name}`,
        checked: kind !== "ignored" && !skipped.has(name),
        disabled: kind === "ignored",
        onchange: () => toggled(skipped.delete(name) || skipped.add(name)),
      }),
      h(
        "div.name",
        h("div.row", h("p.clip", { title: name }, h("strong", name)), marks(column, key)),
        h("p.hint.clip", extent(column)),
      ),
      h("span.badge", KINDS[kind]),
      spark(histogram.counts, histogram.labels),
      h(
        "span.blanks.muted",
        { title: count(column.missing, "blank") },
        column.missing ? `${percent(column.missing / dataset.rows)} blank` : "No blanks",
      ),
      iconButton("edit", `Change ${name}`, () => columnDialog(column, (options) => change(name, options))),
      remarks.length > 0 && h("ul.notes", remarks),
    );
  };
  return h("ul.list.columns.card.flush", dataset.columns.map(item));
}
