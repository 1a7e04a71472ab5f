// Numbers, dates and the product's terms as people read them.

export const DAY = 86_400;

const minus = (text) => text.replace("-", "−");
const grouped = new Intl.NumberFormat("en", { maximumFractionDigits: 0, useGrouping: "min2" });

/** A number to about `digits` significant digits. Whole parts are never rounded away. */
export function number(value, digits = 3) {
  if (value == null) return "–";
  const size = Math.abs(value);
  if (size && (size < 1e-4 || size >= 1e15)) return minus(Number(value.toPrecision(digits)).toExponential());
  return minus(
    size >= 10 ** (digits - 1) || Number.isInteger(value)
      ? grouped.format(value)
      : String(Number(value.toPrecision(digits))),
  );
}

export const fixed = (value, digits = 2) => (value == null ? "–" : minus(value.toFixed(digits)));

/** Nearly impossible and nearly certain read differently from impossible and certain. */
export function percent(share) {
  if (share == null) return "–";
  if (share === 0) return "0%";
  if (share < 0.001) return "<0.1%";
  if (share > 1 - 1e-12) return "100%";
  return share > 0.999 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;
}

export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export const when = (iso) => new Date(iso).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });

/** Where a number, or an ISO date or time, lies on its axis. Dates and times are in seconds. */
export function position(value) {
  if (typeof value !== "string") return value;
  const stamp = /^\d\d:/.test(value) ? `1970-01-01T${value}` : value.replace(" ", "T");
  return Date.parse(stamp.includes("T") ? `${stamp}Z` : stamp) / 1000;
}

/** The value, as the API takes it, at a position on a column's axis. */
export function valueAt(column, at) {
  if (!column.clock) return at;
  const iso = new Date(at * 1000).toISOString();
  return { date: iso.slice(0, 10), time: iso.slice(11, 19), datetime: iso.slice(0, 19) }[column.clock];
}

/** A number, date or time of a column, kept short. On an axis of a known `span`, it has what varies along that. */
export function brief(column, value, digits = 3, span = null) {
  if (value == null || !column.clock) return number(value, digits);
  const iso = valueAt({ clock: "datetime" }, position(value));
  const [date, time] = [iso.slice(0, 10), iso.slice(11, span && span < 600 ? 19 : 16)];
  if (column.clock !== "datetime") return { date, time }[column.clock];
  if (span == null) return `${date} ${time}`;
  return span > 5 * DAY ? date : span >= DAY ? `${date.slice(5)} ${time}` : time;
}

/** A name for a download. */
export const fileName = (name, extension) =>
  `${name.replace(/[^\p{L}\p{N}_-]+/gu, "-").replace(/^-|-$/g, "") || "webbamt"}.${extension}`;

export const arcName = (from, to) => `${from} → ${to}`;

export const KINDS = {
  categorical: "Labels",
  numeric: "Number",
  datetime: "Date or time",
  ignored: "Left out",
};

const TERMS = {
  auto: "Automatic",
  k2: "K2",
  bic: "BIC",
  mi: "Mutual information",
  aic: "AIC",
  bdeu: "BDeu",
  qnml: "qNML",
  table: "Probability table",
  neural: "Neural network",
  additive_bic: "Additive BIC",
  gaussian: "Linear Gaussian",
  mixture: "Gaussian mixture",
  logit: "Logistic regression",
  experts: "Mixture of experts",
  tree: "Decision tree",
  forest: "Random forest",
  boosted: "Boosted trees",
  tabu: "Tabu search",
  order: "Order search",
  pc: "PC",
};

/** The name of a score, search or node model. */
export const term = (name) => TERMS[name] ?? name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

/** The letters of a name that are compared, which is more than fit any card. */
const LONGEST = 400;
const pen = document.createElement("canvas").getContext("2d");

/** Load the page's font, which `clip` measures with. */
export const fontReady = () => document.fonts.load('12px "Inter Variable"');

export function textWidth(text, font = "12px") {
  pen.font = `${font} "Inter Variable", Inter, system-ui, sans-serif`;
  return pen.measureText(text).width;
}

/** Where `letters` first differ from each of the `others` that begin with the same `shared` letters. */
function forks(letters, others, shared) {
  const start = letters.slice(0, shared).join("");
  const fork = (other) => letters.findIndex((letter, index) => letter !== other[index]);
  const found = others.filter((other) => other.startsWith(start)).map((other) => fork([...other]));
  return [...new Set(found)].filter((index) => index > 0);
}

/** Shorten text to a width, because SVG has no ellipsis of its own. What tells it from the `others` is kept. */
export function clip(text, width, font, others = []) {
  if (textWidth(text, font) <= width) return text;
  const letters = [...text].slice(0, LONGEST);
  /** The letters whose `rank` is under a limit, and the greatest limit at which they fit. */
  function fit(rank) {
    const ranks = letters.map((_, index) => rank(index));
    for (let limit = Math.ceil(width / 3); ; limit--) {
      const gap = (index) => (ranks[index - 1] >= limit ? "" : "…");
      const short = letters.map((letter, index) => (ranks[index] < limit ? letter : gap(index))).join("");
      if (limit <= 0 || textWidth(short, font) <= width) return [short, limit];
    }
  }
  const [head, shared] = fit((index) => index);
  const anchors = forks(letters, others, shared);
  if (!anchors.length) return head;
  // The start of the word that differs is kept too.
  const distance = (index, anchor) =>
    index >= anchor
      ? index - anchor
      : /[\s_]/.test(letters.slice(index, anchor).join(""))
        ? Infinity
        : anchor - index;
  return fit((index) => Math.min(index, ...anchors.map((anchor) => distance(index, anchor))))[0];
}
