// Finding a node by a part of its name.

import { fill, h, icon, set } from "../lib/dom.js";

const MOST_LISTED = 8;

/** In lower case, and without accents, spaces or what joins words: "sale price" is SalePrice and sale_price. */
const folded = (text) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f\s_.-]/g, "");

/** The names that hold every word of `text`. The very name comes first, and then the shortest. */
function matches(names, text) {
  const words = text.split(/\s+/).map(folded);
  return names
    .filter((name) => words.every((word) => folded(name).includes(word)))
    .sort((a, b) => (b === text) - (a === text) || a.length - b.length);
}

/** Typing marks and lists the matches among `names()`. A click or Enter passes one to `choose`. */
export function searchBox(view, names, choose) {
  let [found, active] = [[], 0];
  const list = h("div", { id: "matches", role: "listbox", "aria-label": "Matches" });
  const remark = h("p.hint", { role: "status" });
  // A press in the list must not take the focus from the field, which would close the list.
  const menu = h("div.matches", { onmousedown: (event) => event.preventDefault() }, list, remark);

  function show() {
    const option = (name, index) =>
      h(
        "div",
        {
          id: `match-${index}`,
          role: "option",
          "aria-selected": String(index === active),
          onclick: (event) => take(name, event),
        },
        name,
      );
    fill(list, found.slice(0, MOST_LISTED).map(option));
    const more = found.length - MOST_LISTED;
    fill(remark, found.length ? more > 0 && `And ${more} more.` : "No node has that in its name.");
    menu.hidden = !input.value.trim();
    list.hidden = !found.length;
    set(input, { "aria-expanded": String(!list.hidden), "aria-activedescendant": list.children[active]?.id });
  }

  function search(text) {
    [found, active] = [text ? matches(names(), text) : [], 0];
    view.highlight(text ? found : null);
    show();
  }

  function take(name, event) {
    search((input.value = ""));
    choose(name, event);
    view.reveal(name);
  }

  const input = h("input", {
    type: "search",
    role: "combobox",
    placeholder: "Find",
    autocomplete: "off",
    "aria-label": "Find a node",
    "aria-controls": list.id,
    oninput: () => search(input.value.trim()),
    onkeydown(event) {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (event.key === "Escape") search((input.value = ""));
      if (!step || !found.length) return;
      event.preventDefault();
      active = (active + step + list.children.length) % list.children.length;
      show();
    },
  });
  const onsubmit = (event) => {
    event.preventDefault();
    if (found.length) take(found[active], event);
  };
  show();
  return h("form.search", { role: "search", onsubmit }, icon("search"), input, menu);
}
