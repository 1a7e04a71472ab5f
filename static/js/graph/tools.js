// The controls around a graph.

import { fill, h, icon, s } from "../lib/dom.js";
import { action, button, iconButton, toast } from "../lib/ui.js";
import { savePng, saveSvg } from "./picture.js";

/** Arcs for each node. */
const [DENSE, READABLE] = [2.5, 1.5];

/** Typing marks the matching cards, and Enter passes the best match among `names()` to `choose`. */
export function searchBox(view, names, choose) {
  const input = h("input", {
    type: "search",
    placeholder: "Find",
    "aria-label": "Find a node",
    oninput: () => view.highlight(input.value.trim()),
  });
  const onsubmit = (event) => {
    event.preventDefault();
    const text = input.value.trim().toLowerCase();
    if (!text) return;
    const [name] = names()
      .filter((name) => name.toLowerCase().includes(text))
      .sort((a, b) => a.length - b.length);
    if (name == null) return toast(`No node has “${input.value}” in its name.`);
    input.value = "";
    view.highlight("");
    choose(name, event);
    view.reveal(name);
  };
  return h("form.search", { role: "search", onsubmit }, icon("search"), input);
}

/**
 * The slider steps through the arcs from weakest to strongest, so that every step does something.
 * A network too dense to read starts with only its strongest arcs.
 */
export function strengthSlider(view, { arcs, nodes }) {
  const strengths = arcs
    .map((arc) => arc.strength)
    .filter((strength) => strength != null)
    .sort((a, b) => a - b);
  if (strengths.length < 2) return null;
  const hidden =
    strengths.length > DENSE * nodes.length ? strengths.length - Math.round(READABLE * nodes.length) : 0;
  const [input, tally] = [
    h("input", { type: "range", min: 0, max: strengths.length - 1, value: hidden }),
    h("span.tally", { "aria-hidden": "true" }),
  ];
  input.oninput = () => {
    const weakest = input.valueAsNumber && strengths[input.valueAsNumber];
    view.hideArcsBelow(weakest);
    const gone = strengths.filter((strength) => strength < weakest).length;
    input.ariaValueText = `${gone} of ${strengths.length} hidden`;
    fill(tally, gone, h("span.wide-only", ` of ${strengths.length} hidden`));
  };
  input.oninput();
  return h("label.slider", "Hide weak arcs", input, tally);
}

/** The key to the arcs, each entry [class, meaning], and the buttons for zooming and saving. */
export function underbar(view, key, name) {
  const sample = ([kind, meaning]) =>
    h(
      "span",
      s(
        "svg",
        { "aria-hidden": "true" },
        s("g.arc", { class: kind }, s("path.shaft", { d: "M0 4H22", "stroke-width": 2 })),
      ),
      meaning,
    );
  const save = (format, write) =>
    button(
      format,
      action(() => write(view, name())),
      { class: "quiet", "aria-label": `Save as ${format}`, title: `Save as ${format}` },
    );
  return h(
    "div.underbar",
    h("div.legend", key.filter(Boolean).map(sample)),
    save("SVG", saveSvg),
    save("PNG", savePng),
    iconButton("minus", "Zoom out", () => view.viewport.zoomBy(1 / 1.3)),
    iconButton("plus", "Zoom in", () => view.viewport.zoomBy(1.3)),
    iconButton("fit", "Fit to the window", () => view.viewport.fit()),
  );
}
