// Building elements. Strings become text nodes, so users' text is never parsed as markup.

export const $ = (selector, root = document) => root.querySelector(selector);

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** Set attributes. `onname` adds a listener, `vars` sets custom properties, and null or false removes. */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "vars") for (const key in value) element.style.setProperty(`--${key}`, value[key]);
    else if (value == null || value === false) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return element;
}

/** Replace the children. Arrays are flattened, and null, false and "" are skipped. */
export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

/**
 * Like `fill`, and the keyboard focus passes to the new element that has the same `data-key`.
 * If that is gone, it passes to the one before, or to the region around.
 */
export function refill(element, ...children) {
  const keyed = () => [...element.querySelectorAll("[data-key]")];
  const focused = document.activeElement;
  const index = keyed().indexOf(focused);
  fill(element, children);
  if (index < 0) return;
  const same = keyed().find(({ dataset }) => dataset.key === focused.dataset.key);
  const next =
    same ??
    keyed()
      .slice(0, index || 1)
      .at(-1) ??
    element.closest("[tabindex]");
  next?.focus({ preventScroll: !same });
}

const maker =
  (create) =>
  (selector, ...children) => {
    const [tag, ...classes] = selector.split(".");
    const element = create(tag);
    if (children[0]?.constructor === Object) set(element, children.shift());
    if (classes.length) element.classList.add(...classes);
    return fill(element, children);
  };

/** `h("p.hint", {attributes}, ...children)` makes an HTML element, and `s` an SVG one. */
export const h = maker((tag) => document.createElement(tag));
export const s = maker((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));

export const icon = (name) =>
  s("svg.icon", { "aria-hidden": "true" }, s("use", { href: `/static/icons.svg#${name}` }));

/** What the server put into the page for its script. */
export const pageData = () => JSON.parse($("main").dataset.page);

/** Go to another page. This never ends, so whatever awaits it stays busy until the page is gone. */
export function leave(address) {
  location.assign(address);
  return new Promise(() => {});
}

export function saveBlob(blob, name) {
  const url = URL.createObjectURL(blob);
  h("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
