// The marks of identifiers and of the key in the list of columns.

import { h } from "../lib/dom.js";

/** `key` names the columns that say whose row it is. An identifier that is kept can appear in samples. */
export const marks = ({ name, kind, identifier }, key) => [
  identifier && (kind === "ignored" ? h("span.badge", "Identifier") : h("span.badge.failed", "Kept identifier")),
  key.includes(name) &&
    h("span.badge.start", { title: "One person's rows agree in every column that is marked so" }, "Key"),
];
