// The pieces that pages share: buttons, fields, notices, tables and dialogs.

import { prose } from "./controls.js";
import { $, fill, h, icon, set } from "./dom.js";
import { number } from "./format.js";

export function notice(text, tone = "info", ...extra) {
  const attributes = { class: tone, role: tone === "error" ? "alert" : null };
  return h(
    "div.notice",
    attributes,
    icon(tone === "info" ? "info" : "alert"),
    h("div.grow", prose(text)),
    extra,
  );
}

export function toast(text, tone = "info") {
  const element = notice(
    text,
    tone,
    iconButton("close", "Dismiss", () => element.remove()),
  );
  fill($("#toasts"), element);
  if (tone === "info") setTimeout(() => element.remove(), 5000);
}

/** A listener that runs once at a time, marks its button as busy, and shows a failure in `errors` or a toast. */
export function action(work, errors) {
  let busy = false;
  return async (event) => {
    event.preventDefault();
    if (busy) return;
    const trigger = event.submitter ?? event.currentTarget;
    busy = true;
    set(trigger, { "aria-busy": "true" });
    if (errors) fill(errors);
    try {
      await work(event);
    } catch (error) {
      if (errors) fill(errors, notice(prose(error.message, { fields: errors.closest("form") }), "error"));
      else toast(error.message, "error");
    } finally {
      busy = false;
      set(trigger, { "aria-busy": null });
    }
  };
}

/** Handle a form of the page: `work` gets its values, and a failure is shown in its `.errors`. */
export function onSubmit(form, work) {
  // Quick work may end between the two clicks of a double click.
  form.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.closest("button")?.type === "submit") event.preventDefault();
  });
  form.addEventListener(
    "submit",
    action((event) => work(Object.fromEntries(new FormData(form)), event), $(".errors", form)),
  );
}

export const button = (label, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, label);

export const iconButton = (name, label, onclick) =>
  button(icon(name), onclick, {
    class: "quiet square",
    "aria-label": label,
    title: label,
    "data-key": label,
  });

export const field = (label, control, hint) => h("label.field", label, control, hint && h("span.hint", hint));

export const checkbox = (label, attributes, hint) =>
  h(
    "label.check",
    h("input", { type: "checkbox", ...attributes }),
    h("span", label, hint && h("span.hint", hint)),
  );

/** `choices` are [value, label] pairs. */
export const select = (choices, chosen, attributes = {}) =>
  h(
    "select",
    attributes,
    choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );

/** A row of exclusive choices, each [value, label, icon]. */
export function segments(name, choices, chosen, onchange) {
  const choice = ([value, label, symbol]) =>
    h(
      "label",
      h("input", { type: "radio", name, value, checked: value === chosen, onchange: () => onchange(value) }),
      symbol && icon(symbol),
      label,
    );
  return h("div.segments", { role: "radiogroup", "aria-label": name }, choices.map(choice));
}

export const notes = (list) =>
  list?.length > 0 &&
  h(
    "ul.notes",
    list.map((note) => h("li", prose(note))),
  );

/** `pairs` are [name, value], or false to skip one. */
export const facts = (pairs) =>
  h(
    "dl.facts",
    pairs.filter(Boolean).map(([name, value]) => [h("dt", name), h("dd", value)]),
  );

export const section = (title, ...children) => h("section.stack", title && h("h3", title), children);

export const fold = (title, ...children) => h("details.fold", h("summary", title), h("div.stack", children));

export function empty(symbol, title, text, ...buttons) {
  const tile = h("span.tile", { class: symbol === "alert" && "danger" }, icon(symbol));
  return h("div.empty", tile, h("h2", title), h("p", prose(text)), h("div.row", buttons));
}

export const loading = (text) => h("div.empty", { role: "status" }, h("span.spinner"), h("p", text));

/** Cells are text or ready-made `td` elements. A column's heading is aligned like its first cell. */
export function table(label, headings, rows) {
  const cell = (content) =>
    content instanceof HTMLTableCellElement
      ? content
      : h("td", { title: typeof content === "string" && content }, content);
  const body = rows.map((row) => h("tr", row.map(cell)));
  const numeric = (index) => body[0]?.cells[index].classList.contains("number");
  const head = headings.map((text, index) =>
    h("th", { scope: "col", title: text, class: numeric(index) && "number" }, text),
  );
  return h(
    "div.scroller",
    { tabindex: 0, role: "group", "aria-label": label },
    h("table", h("thead", h("tr", head)), h("tbody", body)),
  );
}

/** Rows of data as the API previews them, or elements. Columns for which `added(index)` holds are marked as new. */
export function dataTable(label, { columns, rows }, added = () => false) {
  const text = (value) => String(value?.textContent ?? value ?? "");
  const isFigure = (value) => !Number.isNaN(Number(text(value))) || /^[<>]?[\d.]+%$/.test(text(value));
  const numeric = columns.map(
    (_, index) => rows.some((row) => row[index]) && rows.every((row) => isFigure(row[index])),
  );
  const cell = (value, index) => {
    const computed = added(index) && typeof value === "number";
    return h(
      "td",
      { title: text(value), class: `${numeric[index] ? "number" : ""} ${added(index) ? "added" : ""}` },
      computed ? number(value, 4) : value instanceof Node ? value : text(value),
    );
  };
  return table(
    label,
    columns,
    rows.map((row) => row.map(cell)),
  );
}

export function snippet(text) {
  const code = h("pre", text);
  const copy = async () => {
    getSelection().selectAllChildren(code);
    // The clipboard is closed to pages that are served over plain HTTP from another machine.
    if (!navigator.clipboard) return toast("The text is selected. Copy it with your keyboard.");
    await navigator.clipboard.writeText(text);
    toast("Copied.");
  };
  return h("div.snippet", code, iconButton("copy", "Copy", action(copy)));
}

/** A modal form. `submit` gets its values; the dialog closes unless that fails. */
export function dialog({ title, body, confirm, submit, danger = false, wide = false }) {
  const form = h(
    "form.stack",
    h("h2", title),
    body,
    h("div.stack.errors"),
    h(
      "div.row.end",
      button(submit ? "Cancel" : "Close", () => element.close()),
      submit && h("button.primary", { class: danger && "danger" }, confirm),
    ),
  );
  const element = h(
    "dialog",
    { class: wide && "wide", "aria-label": title, onclose: () => element.remove() },
    form,
  );
  onSubmit(form, async (values) => {
    await submit?.(values);
    element.close();
  });
  document.body.append(element);
  element.showModal();
  return form;
}
