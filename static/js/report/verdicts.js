// A report's verdicts, in the words that the server gives.

import { prose } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { notes } from "../lib/ui.js";

export const verdictCard = ({ level, headline, text }, details = []) =>
  h(
    "div.card.stack.verdict",
    { class: level },
    h("h2", headline),
    h("p", prose(text)),
    notes(details.map((detail) => detail.text)),
  );

export const riskCard = ({ level, headline, text, rating }) =>
  h("div.card.stack.verdict", { class: level }, h("h3", headline), h("p", h("strong", rating)), h("p.hint", text));
